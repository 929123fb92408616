// Package jsonrecord keeps plain structs in a store's records, as JSON.
package jsonrecord

import (
	"encoding/json"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/storefmt"
)

// Put returns the operation that sets a record to a value. It panics if the value is not a plain struct.
func Put(kind, name string, value any) core.RecordOp {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return core.RecordOp{ID: core.RecordID{Kind: kind, Name: name}, Value: encoded}
}

// Remove returns the operation that deletes a record, if there is one.
func Remove(kind, name string) core.RecordOp {
	return core.RecordOp{ID: core.RecordID{Kind: kind, Name: name}, Delete: true}
}

// Decode returns the value that Put stored in a record, or nil for a nil record. The value is cached and shared,
// so callers must not change it. The store's checksum rules out damage, so a failure to decode is a bug, and panics.
func Decode[T any](record *core.Record) *T {
	return storefmt.Decoded(record, func(encoded []byte) *T {
		value := new(T)
		if err := json.Unmarshal(encoded, value); err != nil {
			panic(err)
		}
		return value
	})
}
