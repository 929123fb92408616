package core

import (
	"github.com/keelson-config/keelson/internal/storefmt"
)

// RecordID names a record: replicated data that is not a document, such as a user.
type RecordID struct {
	Kind string
	Name string
}

// Record is the current state of a record: its Value, as bytes, and its Version, which is the revision that set it.
// It is shared between readers: never change one.
type Record = storefmt.Record
