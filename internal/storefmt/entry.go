package storefmt

import (
	"time"

	"github.com/keelson-config/keelson/core/format"
)

// Entry is what the log replicates: finished text changes, with the leader's clock and
// settings, so that applying it needs no parser and gives the same state everywhere.
type Entry struct {
	// Base is the revision that the entry was prepared against. Its commits take the revisions that follow.
	Base      uint64 `cbor:"1,keyasint"`
	UnixMilli int64  `cbor:"2,keyasint"`
	// History is the leader's limit on how many versions of a document are kept.
	History int      `cbor:"3,keyasint"`
	Commits []Commit `cbor:"4,keyasint,omitempty"`
	// Floor, if set, forgets the tombstones at or below that revision before the commits apply.
	Floor uint64 `cbor:"5,keyasint,omitempty"`
	// BumpRevision, if set, marks a BumpRevisionEntry, and is the message of the versions that it makes.
	// Such an entry applies whatever its Base.
	BumpRevision string `cbor:"6,keyasint,omitempty"`
	// Upgrade marks an UpgradeEntry, which also applies whatever its Base.
	Upgrade bool `cbor:"7,keyasint,omitempty"`
}

// Commit is one write. All of its changes take the same revision.
type Commit struct {
	Author  string       `cbor:"1,keyasint,omitempty"`
	Message string       `cbor:"2,keyasint,omitempty"`
	Edits   []Edit       `cbor:"3,keyasint,omitempty"`
	Records []RecordEdit `cbor:"4,keyasint,omitempty"`
	Once    *Idempotency `cbor:"5,keyasint,omitempty"`
}

// Edit makes a new version of a document, by applying a splice to its current text.
type Edit struct {
	_         struct{} `cbor:",toarray"`
	Namespace string
	DataID    string
	Format    format.Format
	Deleted   bool
	Splice    Splice
}

// RecordEdit sets or deletes a record.
type RecordEdit struct {
	_       struct{} `cbor:",toarray"`
	Kind    string
	Name    string
	Value   []byte
	Deleted bool
}

// Encode returns the entry's bytes at a cluster version.
func (e *Entry) Encode(version byte) []byte { return encodeVersioned(version, e) }

// Decode fills in the entry from its bytes, and returns their cluster version.
// Its errors call the entry "it", so the caller should say which entry it was.
func (e *Entry) Decode(data []byte) (version byte, err error) {
	if err := decodeVersioned("it", data, e); err != nil {
		return 0, err
	}
	return data[0], nil
}

// UpgradeEntry returns the log entry that raises the cluster version. Every member must support that version,
// or it cannot apply the entry. The entry takes no revision, so no client notices it.
func UpgradeEntry(version int) []byte { return (&Entry{Upgrade: true}).Encode(byte(version)) }

// BumpRevisionEntry returns the first log entry of a cluster that was restored or recovered.
//
// Clients may hold versions that the restored state never reached. So the entry raises the revision to the time
// in microseconds, and gives every document a new version there. A watch from before then gets the full state.
func BumpRevisionEntry(now time.Time, message string) []byte {
	return (&Entry{UnixMilli: now.UnixMilli(), BumpRevision: message}).Encode(FirstClusterVersion)
}
