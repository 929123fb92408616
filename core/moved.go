package core

import (
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/errkind"
	"github.com/keelson-config/keelson/internal/storefmt"
)

// These names have moved under internal. They stay here only until their callers have switched.

// See package storefmt.
const (
	FirstClusterVersion = storefmt.FirstClusterVersion
	MaxClusterVersion   = storefmt.MaxClusterVersion
	CapacityRecords     = storefmt.CapacityRecords
)

// SnapshotInfo is storefmt.SnapshotInfo.
type SnapshotInfo = storefmt.SnapshotInfo

// InspectSnapshot is storefmt.InspectSnapshot.
func InspectSnapshot(source io.Reader) (SnapshotInfo, error) { return storefmt.InspectSnapshot(source) }

// IsSnapshot is storefmt.IsSnapshot.
func IsSnapshot(source io.Reader) bool { return storefmt.IsSnapshot(source) }

// UpgradeEntry is storefmt.UpgradeEntry.
func UpgradeEntry(version int) []byte { return storefmt.UpgradeEntry(version) }

// BumpRevisionEntry is storefmt.BumpRevisionEntry.
func BumpRevisionEntry(now time.Time, message string) []byte {
	return storefmt.BumpRevisionEntry(now, message)
}

// Decoded is storefmt.Decoded.
func Decoded[T any](record *Record, decode func([]byte) *T) *T {
	return storefmt.Decoded(record, decode)
}

// ContentError is errkind.ContentError.
func ContentError(subject string, err error) error { return errkind.ContentError(subject, err) }

// The rest are copies, because packages jsonrecord and keylookup import this one.

// DecodeRecord is Decoded for a value that PutRecord wrote. The store vouches for its bytes.
func DecodeRecord[T any](record *Record) *T {
	return Decoded(record, func(encoded []byte) *T {
		value := new(T)
		return must(value, json.Unmarshal(encoded, value))
	})
}

// PutRecord sets a record to a plain struct, as JSON.
func PutRecord(kind, name string, value any) RecordOp {
	return RecordOp{ID: RecordID{kind, name}, Value: must(json.Marshal(value))}
}

// RemoveRecord deletes a record, if there is one.
func RemoveRecord(kind, name string) RecordOp {
	return RecordOp{ID: RecordID{kind, name}, Delete: true}
}

// Value returns one key of a parsed document, or an ErrNotFound that tells people what is there instead.
func Value(doc *Document, parsed *format.Document, key string) (string, error) {
	if err := doc.MustExist(); err != nil {
		return "", err
	}
	value, found := parsed.Get(key)
	if found {
		return value, nil
	}
	for _, entry := range parsed.Entries() {
		if rest, under := strings.CutPrefix(entry.Key, key); under && (rest[0] == '.' || rest[0] == '[') {
			return "", Errorf(ErrNotFound, "in %s, %q has no value of its own, but holds keys such as %q",
				doc.ID, key, entry.Key)
		}
	}
	return "", errkind.MissingKey(doc.ID.String(), parsed, key)
}

// PartValue is Value for one part, by its number, or for the whole document if that is 0.
func PartValue(doc *Document, parsed *format.Document, part int, key string) (string, error) {
	if part == 0 {
		return Value(doc, parsed, key)
	}
	for _, entry := range parsed.PartEntries() {
		if entry.Key == key && max(entry.Number, 1) == part {
			return entry.Value, nil
		}
	}
	return "", Errorf(ErrNotFound, "part %d of %s has no key %q", part, doc.ID, key)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
