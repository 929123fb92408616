package core

import (
	"time"

	"github.com/keelson-config/keelson/core/format"
)

// Document is one version of a document. It is shared between readers: never change one.
type Document struct {
	ID DocID
	// Text is what the author wrote. In the format Binary, it is the content in base64.
	Text   string
	Format format.Format
	// Version is the revision that made this version.
	Version uint64
	// Created is the revision at which the document was last created. A tombstone keeps it.
	Created uint64
	// Deleted marks a tombstone, which has no text. A document that is simply
	// absent is reported as a tombstone too.
	Deleted bool
	Author  string
	Message string
	// UnixMilli is when the leader took the change.
	UnixMilli int64
	// Candidate is the id of a rollout, in a copy of the document that holds that rollout's new text.
	// Otherwise it is 0.
	Candidate uint64
}

// Time is when the leader took the change.
func (d *Document) Time() time.Time { return time.UnixMilli(d.UnixMilli).UTC() }

// MustExist returns ErrNotFound for a tombstone.
func (d *Document) MustExist() error {
	if d.Deleted {
		return Errorf(ErrNotFound, "there is no document %s", d.ID)
	}
	return nil
}

// NextFormat is the format of the next version: the one asked for, else the one
// that the document has, else the one that its name suggests.
func (d *Document) NextFormat(asked format.Format) format.Format {
	switch {
	case asked != "":
		return asked
	case !d.Deleted:
		return d.Format
	}
	return format.ForName(d.ID.DataID)
}
