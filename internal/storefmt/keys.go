package storefmt

import (
	"encoding/binary"
	"strings"
)

// historySuffix is the length of the NUL and the version at the end of a HistoryKey.
const historySuffix = 1 + 8

// VersionKey is the namespace, a NUL, and the dataId.
func VersionKey(namespace, dataID string) []byte { return joinKey(namespace, dataID, 0) }

// RecordKey is the record's kind, a NUL, and its name.
func RecordKey(kind, name string) []byte { return joinKey(kind, name, 0) }

// ReceiptKey is the revision in big-endian order, so that receipts sort oldest first.
func ReceiptKey(revision uint64) []byte { return binary.BigEndian.AppendUint64(nil, revision) }

// HistoryKey is a VersionKey, a NUL, and the version in big-endian order.
func HistoryKey(namespace, dataID string, version uint64) []byte {
	return binary.BigEndian.AppendUint64(append(joinKey(namespace, dataID, historySuffix), 0), version)
}

// SplitKey takes a VersionKey or a RecordKey apart.
func SplitKey(key []byte) (first, second string) {
	first, second, _ = strings.Cut(string(key), "\x00")
	return first, second
}

// SplitHistoryKey takes a HistoryKey apart. It returns false if the key is too short to be one.
func SplitHistoryKey(key []byte) (namespace, dataID string, version uint64, ok bool) {
	if len(key) <= historySuffix {
		return "", "", 0, false
	}
	namespace, dataID = SplitKey(key[:len(key)-historySuffix])
	return namespace, dataID, binary.BigEndian.Uint64(key[len(key)-8:]), true
}

// joinKey leaves spare bytes of capacity for the caller to append to.
func joinKey(first, second string, spare int) []byte {
	key := make([]byte, 0, len(first)+1+len(second)+spare)
	return append(append(append(key, first...), 0), second...)
}
