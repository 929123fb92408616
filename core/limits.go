package core

import (
	"cmp"
	"unicode/utf8"

	"github.com/keelson-config/keelson/core/format"
)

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

// These limits are fixed: no setting raises them.
const (
	MaxDocumentSize = MaxValueSize / 2
	MaxWriteSize    = 32 << 20
	MaxMessageSize  = 1024
	MaxFlatKeySize  = 4096
	maxRecordSize   = MaxDocumentSize
)

// WithDefaults fills in the fields that are zero.
func (l Limits) WithDefaults() Limits {
	return Limits{
		DocumentSize:   min(cmp.Or(l.DocumentSize, 2<<20), MaxDocumentSize),
		WriteDocuments: cmp.Or(l.WriteDocuments, 1000),
		WriteSize:      min(cmp.Or(l.WriteSize, 8<<20), MaxWriteSize),
		History:        cmp.Or(l.History, 100),
		Tombstones:     cmp.Or(l.Tombstones, 10_000),
	}
}

// checkWrite makes the checks that do not depend on what is stored.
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
		size += op.Format.Size(op.Text)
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
	case op.Part < 0:
		return Errorf(ErrInvalid, "parts are numbered from 1")
	case op.Kind == SetKey && op.Key == "":
		return Errorf(ErrInvalid, "the key is empty")
	case len(op.Key) > MaxFlatKeySize:
		return Errorf(ErrTooLarge, "the key is %d bytes; the limit is %d", len(op.Key), MaxFlatKeySize)
	case !utf8.ValidString(op.Key) || !utf8.ValidString(op.Text):
		return Errorf(ErrBadContent, "%s: the text is not UTF-8", op.ID)
	}
	return l.CheckSize(op.ID, op.Format, op.Text)
}

// CheckSize returns ErrTooLarge for a text that is over the limit of a document.
func (l Limits) CheckSize(id DocID, f format.Format, text string) error {
	limit := l.DocumentSize
	if f == format.Binary {
		limit = min(limit, MaxDocumentSize/4*3) // its base64 must fit too
	}
	if size := f.Size(text); size > limit {
		return Errorf(ErrTooLarge, "%s would be %d bytes; the limit is %d", id, size, limit)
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
