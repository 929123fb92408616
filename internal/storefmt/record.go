package storefmt

import (
	"sync/atomic"
)

// CapacityRecords is the kind of record in which each replica declares its engine's capacity, in decimal bytes.
// The leader keeps the store within the smallest.
const CapacityRecords = "capacity"

// Record is the current value of a record. It is shared between readers: never change one.
type Record struct {
	Value   []byte `cbor:"1,keyasint"`
	Version uint64 `cbor:"2,keyasint"`

	decoded atomic.Value
}

// Decoded returns what decode makes of a record's value, or nil for a nil record. The result is cached in the
// record and shared between callers, so all of them must use the same T for a kind of record.
func Decoded[T any](record *Record, decode func(value []byte) *T) *T {
	if record == nil {
		return nil
	}
	if kept := record.decoded.Load(); kept != nil {
		return kept.(*T)
	}
	made := decode(record.Value)
	record.decoded.Store(made)
	return made
}
