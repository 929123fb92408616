package storefmt

import (
	"encoding/binary"
	"hash/crc32"
	"strings"

	"github.com/keelson-config/keelson/core/format"
)

// The buckets of an engine. Besides these, each namespace has a bucket that maps dataId to text.
// The rules for names keep a namespace from taking one of these.
const (
	VersionBucket = "config_version" // VersionKey: the Metadata of the current version
	HistoryBucket = ".history"       // HistoryKey: PastVersion
	RecordBucket  = ".records"       // RecordKey: Record
	ReceiptBucket = ".receipts"      // ReceiptKey: Receipt
	HeadBucket    = ".head"          // HeadKey: Head
)

func isNamespace(bucket string) bool {
	return bucket != VersionBucket && !strings.HasPrefix(bucket, ".")
}

// HeadKey is the key of the only row in HeadBucket. It must not be changed.
var HeadKey = []byte("head")

// Head says which state an engine holds. It is written with every batch, and has the checksum of all other rows.
type Head struct {
	// Owner is the id of the node whose log the rows came from.
	Owner string `cbor:"1,keyasint,omitempty"`
	// Index is that of the last log entry applied.
	Index    uint64 `cbor:"2,keyasint"`
	Revision uint64 `cbor:"3,keyasint"`
	// Floor is the revision at or below which tombstones have been forgotten.
	Floor    uint64   `cbor:"4,keyasint"`
	Checksum Checksum `cbor:"5,keyasint"`
	// Version is the cluster version. It is stored as the first byte of the row, or in a snapshot's preamble.
	Version byte `cbor:"-"`
}

// Encode returns the value of the head's row. It ends in a CRC of its own, because Checksum does not cover the head.
func (h *Head) Encode() []byte {
	value := encodeVersioned(h.Version, h)
	return binary.BigEndian.AppendUint32(value, crc32.Checksum(value, castagnoli))
}

// Decode fills in the head from the value of its row.
func (h *Head) Decode(row []byte) error {
	const what = "the engine's data"
	if len(row) > 0 && row[0] > MaxClusterVersion {
		return newerFormat(what)
	}
	end := len(row) - crc32.Size
	if end < 0 || crc32.Checksum(row[:end], castagnoli) != binary.BigEndian.Uint32(row[end:]) {
		return ErrChecksum
	}
	h.Version = row[0]
	return decodeVersioned(what, row[:end], h)
}

// Metadata is everything about a version of a document except its name and text.
type Metadata struct {
	Version   uint64        `cbor:"1,keyasint"`
	UnixMilli int64         `cbor:"2,keyasint"`
	Format    format.Format `cbor:"3,keyasint,omitempty"`
	Deleted   bool          `cbor:"4,keyasint,omitempty"`
	Author    string        `cbor:"5,keyasint,omitempty"`
	Message   string        `cbor:"6,keyasint,omitempty"`
	Created   uint64        `cbor:"7,keyasint"`
}

// PastVersion is an old version of a document. Its text is kept as a splice against the
// version after it, so that dropping the oldest version rewrites nothing.
type PastVersion struct {
	_        struct{} `cbor:",toarray"`
	Metadata Metadata
	Undo     Splice
}

// Idempotency holds the hashes of an idempotency key, and of the request that carried it.
type Idempotency struct {
	_       struct{} `cbor:",toarray"`
	Key     [16]byte
	Request [16]byte
}

// Receipt records that a write with an idempotency key was applied, so that a retry can be recognised.
type Receipt struct {
	_         struct{} `cbor:",toarray"`
	Once      Idempotency
	Revision  uint64
	UnixMilli int64
}

// Row lists the types that are stored as the value of a row, apart from Head and the texts of documents.
type Row interface {
	Metadata | PastVersion | Record | Receipt
}

// EncodeRow returns the bytes of a row's value.
func EncodeRow[T Row](row *T) []byte { return encode(row) }

// DecodeRow reports any failure as damage, and never as a newer format: the head has already given the version.
func DecodeRow[T Row](value []byte, into *T) error {
	if decode("a row", value, into) != nil {
		return ErrChecksum
	}
	return nil
}
