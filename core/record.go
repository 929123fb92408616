package core

import (
	"encoding/json"
	"sync/atomic"
)

// RecordID names a record: replicated data that is not a document, such as a user.
type RecordID struct {
	Kind string
	Name string
}

// Record is the current value of a record. It is shared between readers: never change one.
type Record struct {
	Value   []byte `cbor:"1,keyasint"`
	Version uint64 `cbor:"2,keyasint"`

	decoded atomic.Value
}

// Decoded returns what decode makes of a record's value, which is then kept with the record and shared.
// All callers must agree on T for a kind of record. It is nil for a nil record.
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

// CapacityRecords is the kind of record through which replicas declare their engines'
// Traits.Capacity, in decimal. Prepare keeps the store within the smallest.
const CapacityRecords = "capacity"
