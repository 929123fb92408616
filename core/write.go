package core

import (
	"errors"
	"slices"
	"unicode/utf8"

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
	// Text is the document for PutText, and the value for SetKey.
	Text string
	// Format applies to PutText, and to a SetKey that creates the document. If it is
	// empty, a document keeps its format and a new one takes it from its name.
	Format format.Format
	If     Condition
	// CheckedAs is set by Commit: the format that Text is known to be valid in.
	CheckedAs format.Format
}

// RecordOp sets or deletes one record.
type RecordOp struct {
	ID     RecordID
	Value  []byte
	Delete bool
	If     Condition
	// Content marks a value that users supply in bulk. Like a document, it is refused when the store is full.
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

// Require returns ErrVersionMismatch, with the document's state, unless the condition holds.
func (c Condition) Require(doc *Document) error {
	switch {
	case c.Holds(!doc.Deleted, doc.Version):
		return nil
	case doc.Deleted:
		return Errorf(ErrVersionMismatch, "%s does not exist, so it is not at the version that the request expects", doc.ID)
	case slices.Contains(c.NoneMatch, AnyVersion):
		return Errorf(ErrVersionMismatch, "%s already exists, at version %d", doc.ID, doc.Version)
	}
	return Errorf(ErrVersionMismatch, "%s is at version %d, which is not what the request expects; read it again first", doc.ID, doc.Version)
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

// Limits bound what is stored. A zero field takes its default.
type Limits struct {
	// DocumentSize is in bytes; the default is 2 MiB and the most is MaxDocumentSize.
	DocumentSize int
	// WriteDocuments and WriteSize bound one Write; the defaults are 1,000 and 8 MiB.
	WriteDocuments int
	WriteSize      int
	// History is how many versions of a document are kept, the current one included; the default is 100.
	History int
	// Tombstones is how many deleted documents are remembered, with their history; the default is 10,000.
	Tombstones int
}

// Limits that no setting lifts.
const (
	MaxDocumentSize = MaxValueSize / 2
	MaxWriteSize    = 32 << 20
	MaxMessageSize  = 1024
	MaxFlatKeySize  = 4096
	maxRecordSize   = MaxDocumentSize
)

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

// checkWrite finds the faults that do not depend on what is stored.
func (l Limits) checkWrite(w *Write) error {
	switch {
	case len(w.Ops) > l.WriteDocuments:
		return Errorf(ErrTooLarge, "the transaction has %d documents; the limit is %d", len(w.Ops), l.WriteDocuments)
	case len(w.Message) > MaxMessageSize:
		return Errorf(ErrTooLarge, "the message is %d bytes; the limit is %d", len(w.Message), MaxMessageSize)
	case !utf8.ValidString(w.Message) || !utf8.ValidString(w.Author) || len(w.Author) > MaxMessageSize:
		return Errorf(ErrInvalid, "the author and the message must be short UTF-8 texts")
	case w.Clear && len(w.Ops) > 0:
		return Errorf(ErrInvalid, "a write that clears the store cannot also change documents")
	case !w.Clear && len(w.Ops)+len(w.Records) == 0:
		return Errorf(ErrInvalid, "the write changes nothing")
	}
	size, named := 0, map[DocID]bool{}
	for i := range w.Ops {
		op := &w.Ops[i]
		if err := l.checkOp(op); err != nil {
			return err
		}
		if named[op.ID] {
			return Errorf(ErrInvalid, "%s is named twice in one transaction", op.ID)
		}
		named[op.ID] = true
		size += len(op.Text)
	}
	if size > l.WriteSize {
		return Errorf(ErrTooLarge, "the transaction holds %d bytes; the limit is %d", size, l.WriteSize)
	}
	return checkRecords(w.Records)
}

func (l Limits) checkOp(op *Op) error {
	if err := op.ID.Check(); err != nil {
		return err
	}
	if op.Format != "" {
		named, err := format.Named(string(op.Format))
		if err != nil {
			return Errorf(ErrInvalid, "%v", err)
		}
		op.Format = named
	}
	switch {
	case op.Kind < PutText || op.Kind > Touch:
		return Errorf(ErrInvalid, "the operation on %s is of no known kind", op.ID)
	case op.Kind == SetKey && op.Key == "":
		return Errorf(ErrInvalid, "the key is empty")
	case len(op.Key) > MaxFlatKeySize:
		return Errorf(ErrTooLarge, "the key is %d bytes; the limit is %d", len(op.Key), MaxFlatKeySize)
	case !utf8.ValidString(op.Key) || !utf8.ValidString(op.Text):
		return Errorf(ErrBadContent, "%s: the text is not UTF-8", op.ID)
	}
	return l.checkSize(op.ID, op.Text)
}

func (l Limits) checkSize(id DocID, text string) error {
	if len(text) > l.DocumentSize {
		return Errorf(ErrTooLarge, "%s would be %d bytes; the limit is %d", id, len(text), l.DocumentSize)
	}
	return nil
}

func checkRecords(records []RecordOp) error {
	named := map[RecordID]bool{}
	for _, record := range records {
		if err := CheckName("record kind", record.ID.Kind); err != nil {
			return err
		}
		if len(recordKey(record.ID)) > MaxKeySize || len(record.Value) > maxRecordSize {
			return Errorf(ErrTooLarge, "a %s record is over the limit of %d bytes for its name or %d for its value",
				record.ID.Kind, MaxKeySize, maxRecordSize)
		}
		if named[record.ID] {
			return Errorf(ErrInvalid, "the %s record %q is named twice in one write", record.ID.Kind, record.ID.Name)
		}
		named[record.ID] = true
	}
	return nil
}

// ContentError turns a failure of the format package into an Error about its subject, such as a document.
func ContentError(subject string, err error) error {
	if err == nil {
		return nil
	}
	described := &Error{Code: ErrBadContent, Message: subject + ": " + err.Error()}
	if placed, ok := errors.AsType[*format.Error](err); ok {
		described.Line, described.Column = placed.Line, placed.Column
	}
	return described
}

func contentError(id DocID, err error) error {
	if err == nil {
		return nil
	}
	return ContentError(id.String(), err)
}

func noSuchKey(id DocID, key string) error {
	return Errorf(ErrNotFound, "%s has no key %q", id, key)
}
