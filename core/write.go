package core

import (
	"slices"

	"github.com/keelson-config/keelson/core/format"
)

// Write is a set of changes that take effect together, at one revision.
type Write struct {
	// Ops name each document at most once.
	Ops []Op
	// Records name each record at most once.
	Records []RecordOp
	// Clear deletes every document. It excludes Ops.
	Clear   bool
	Author  string
	Message string
	// Once, if set, makes a retry of this write apply nothing new.
	Once *Idempotency
	// Reviewed tells the Guard that the write needs no further approval.
	Reviewed bool
	// Permit is the access state that allowed the write. If it is stale, the write fails with ErrStalePermit.
	Permit Permit
}

// OpKind is what an Op does to its document.
type OpKind uint8

// The kinds of Op. Those that delete or touch return ErrNotFound if there is nothing there.
const (
	PutText OpKind = iota + 1
	DeleteDocument
	SetKey
	DeleteKey
	// Touch gives a document a new version with the same text.
	Touch
)

// Op changes one document.
type Op struct {
	Kind OpKind
	ID   DocID
	// Key is the flat key of SetKey and DeleteKey.
	Key string
	// Part, if it is not 0, limits SetKey or DeleteKey to that part of the document.
	Part int
	// AsString makes the value of SetKey a string, whatever it looks like.
	AsString bool
	// Text is the document for PutText, and the value for SetKey. For a binary document, see [format.EncodeBinary].
	Text string
	// Format applies to PutText, and to a SetKey that creates the document. If it is empty, a document
	// keeps its format, and a new one takes it from its name. Binary must always be named.
	Format format.Format
	If     Condition
	// CheckedAs is set by Commit: the format that Text is known to be valid in.
	CheckedAs format.Format
}

func (op *Op) target() format.Target {
	return format.Target{Key: op.Key, Part: op.Part, AsString: op.AsString}
}

// RecordOp sets or deletes one record.
type RecordOp struct {
	ID     RecordID
	Value  []byte
	Delete bool
	If     Condition
	// Content marks a value that users supply, and that may be large. Like a document, it is refused
	// when the store is full.
	Content bool
}

// Condition must hold before a write, or the write fails with ErrVersionMismatch.
// The zero Condition always holds.
type Condition struct {
	// Match lists versions, one of which the target must exist at.
	Match []uint64
	// NoneMatch lists versions that the target must not exist at.
	NoneMatch []uint64
}

// AnyVersion in a Condition matches whatever exists.
const AnyVersion = ^uint64(0)

// IfVersion holds if the target exists at that version or, for 0, does not exist.
func IfVersion(version uint64) Condition {
	if version == 0 {
		return Condition{NoneMatch: []uint64{AnyVersion}}
	}
	return Condition{Match: []uint64{version}}
}

// Holds evaluates the condition for a target.
func (c Condition) Holds(exists bool, version uint64) bool {
	matches := func(versions []uint64) bool {
		return exists && (slices.Contains(versions, version) || slices.Contains(versions, AnyVersion))
	}
	return (len(c.Match) == 0 || matches(c.Match)) && !matches(c.NoneMatch)
}

// require returns ErrVersionMismatch, with the document's state, unless the condition holds.
func (c Condition) require(doc *Document) error {
	switch {
	case c.Holds(!doc.Deleted, doc.Version):
		return nil
	case doc.Deleted:
		return Errorf(ErrVersionMismatch, "%s does not exist, so it is not at the version that the request expects",
			doc.ID)
	case slices.Contains(c.NoneMatch, AnyVersion):
		return Errorf(ErrVersionMismatch, "%s already exists, at version %d", doc.ID, doc.Version)
	}
	return Errorf(ErrVersionMismatch, "%s is at version %d, which is not what the request expects; read it again first",
		doc.ID, doc.Version)
}

// Result is what a write did.
type Result struct {
	// Revision is the new version of all that the write changed.
	Revision uint64
	Warnings []string
}

// Outcome is a write's Result, or why it was refused.
type Outcome struct {
	Result
	Err *Error
}

// Size is roughly how many bytes the write takes to send.
func (w *Write) Size() int {
	size := len(w.Author) + len(w.Message)
	for i := range w.Ops {
		op := &w.Ops[i]
		size += len(op.ID.Namespace) + len(op.ID.DataID) + len(op.Key) + len(op.Text)
	}
	for _, record := range w.Records {
		size += len(record.ID.Name) + len(record.Value)
	}
	return size
}
