package core

import (
	"encoding/binary"
	"hash/crc32"
	"strings"

	"github.com/keelson-config/keelson/core/format"
)

// How the state lies in an engine. A namespace's bucket maps dataId to text.
// No namespace can take the name of a bucket below.
const (
	versionBucket = "config_version" // namespace NUL dataId: stamp of the current version
	historyBucket = ".history"       // namespace NUL dataId NUL version: pastVersion
	recordBucket  = ".records"       // kind NUL name: Record
	receiptBucket = ".receipts"      // revision: receipt
	headBucket    = ".head"          // headKey: head
)

var headKey = []byte("head")

// head is written with every batch, and vouches for all other rows.
type head struct {
	Owner    string `cbor:"1,keyasint,omitempty"`
	Index    uint64 `cbor:"2,keyasint"`
	Revision uint64 `cbor:"3,keyasint"`
	Floor    uint64 `cbor:"4,keyasint"`
	Tally    tally  `cbor:"5,keyasint"`
	// Version is the cluster version. It is stored as the first byte of the row, or of a snapshot's format.
	Version byte `cbor:"-"`
}

// row ends in a checksum, because nothing else vouches for the head.
func (h *head) row() Mutation {
	value := encodeVersioned(h.Version, h)
	return Mutation{Bucket: headBucket, Key: headKey, Value: binary.BigEndian.AppendUint32(value, crc32.Checksum(value, castagnoli))}
}

func (h *head) read(row []byte) error {
	const what = "the engine's data"
	if len(row) > 0 && row[0] > MaxClusterVersion {
		return newerFormat(what)
	}
	end := len(row) - crc32.Size
	if end < 0 || crc32.Checksum(row[:end], castagnoli) != binary.BigEndian.Uint32(row[end:]) {
		return errRowsDiffer
	}
	h.Version = row[0]
	return decodeVersioned(what, row[:end], h)
}

// stamp is all of a Document but its name and text.
type stamp struct {
	Version   uint64        `cbor:"1,keyasint"`
	UnixMilli int64         `cbor:"2,keyasint"`
	Format    format.Format `cbor:"3,keyasint,omitempty"`
	Deleted   bool          `cbor:"4,keyasint,omitempty"`
	Author    string        `cbor:"5,keyasint,omitempty"`
	Message   string        `cbor:"6,keyasint,omitempty"`
	Created   uint64        `cbor:"7,keyasint"`
}

func stampOf(doc *Document) stamp {
	return stamp{doc.Version, doc.UnixMilli, doc.Format, doc.Deleted, doc.Author, doc.Message, doc.Created}
}

func (s *stamp) document(id DocID, text string) *Document {
	return &Document{
		ID: id, Text: text, Format: s.Format, Version: s.Version, Created: s.Created,
		Deleted: s.Deleted, Author: s.Author, Message: s.Message, UnixMilli: s.UnixMilli,
	}
}

// pastVersion gives a version's text as a splice against the version after it,
// so that dropping the oldest version rewrites nothing.
type pastVersion struct {
	_     struct{} `cbor:",toarray"`
	Stamp stamp
	Undo  splice
}

func joinKey(first, second string, spare int) []byte {
	key := make([]byte, 0, len(first)+1+len(second)+spare)
	return append(append(append(key, first...), 0), second...)
}

func splitKey(key []byte) (first, second string) {
	first, second, _ = strings.Cut(string(key), "\x00")
	return first, second
}

func versionKey(id DocID) []byte { return joinKey(id.Namespace, id.DataID, 0) }

func recordKey(id RecordID) []byte { return joinKey(id.Kind, id.Name, 0) }

func receiptKey(revision uint64) []byte { return binary.BigEndian.AppendUint64(nil, revision) }

const historySuffix = 1 + 8

func historyKey(id DocID, version uint64) []byte {
	return binary.BigEndian.AppendUint64(append(joinKey(id.Namespace, id.DataID, historySuffix), 0), version)
}

// weight is one row's size and checksum. The zero weight stands for no row.
type weight struct{ size, sum uint32 }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func weigh(key, value []byte) weight {
	return weight{
		size: uint32(len(key) + len(value)),
		sum:  crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value),
	}
}

// tally sums the weights of all rows. It is kept up with each batch and counted
// afresh at each load, which exposes an engine that lost, kept or changed a row.
type tally struct {
	_     struct{} `cbor:",toarray"`
	Bytes int64
	Sum   uint64
}

func (t *tally) add(w weight) { t.Bytes, t.Sum = t.Bytes+int64(w.size), t.Sum+uint64(w.sum) }

func (t *tally) remove(w weight) { t.Bytes, t.Sum = t.Bytes-int64(w.size), t.Sum-uint64(w.sum) }
