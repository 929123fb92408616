package center

import (
	"context"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/format"
)

// History reads the kept versions of documents: lists of them, diffs and blame.
type History struct{ store *callerstore.Store }

// Version describes one version of a document, without its text.
type Version struct {
	Version uint64        `json:"version"`
	Author  string        `json:"author"`
	Time    time.Time     `json:"time"`
	Message string        `json:"message"`
	Deleted bool          `json:"deleted"`
	Format  format.Format `json:"format"`
	Size    int           `json:"size"`
}

// Describe returns a document's metadata, without its name and text.
func Describe(doc *core.Document) Version {
	return Version{doc.Version, doc.Author, doc.Time(), doc.Message, doc.Deleted, doc.Format, doc.Format.Size(doc.Text)}
}

// Versions lists the kept versions of a document, which may have been deleted, newest first.
func (h *History) Versions(ctx context.Context, caller *access.Caller, id core.DocID) ([]Version, error) {
	if err := h.store.RequireHistory(caller, id); err != nil {
		return nil, err
	}
	var versions []Version
	for doc, err := range h.store.History(ctx, id) {
		if err != nil {
			return nil, err
		}
		versions = append(versions, Describe(doc))
	}
	if versions == nil {
		return nil, core.Errorf(core.ErrNotFound, "there is no document %s, and no history of one", id)
	}
	return versions, nil
}

// Ref names a version of a document. Version 0 is the current one.
type Ref struct {
	ID      core.DocID
	Version uint64
}

// document returns a version, or core.ErrNotFound if it is a tombstone.
func (h *History) document(ctx context.Context, caller *access.Caller, ref Ref) (*core.Document, error) {
	doc, err := h.find(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	if doc.Deleted && ref.Version != 0 {
		return nil, core.Errorf(core.ErrNotFound,
			"version %d of %s is its deletion, and has no text", ref.Version, ref.ID)
	}
	return doc, h.store.MustExist(caller, doc)
}

// find returns a version, which may be a tombstone.
func (h *History) find(ctx context.Context, caller *access.Caller, ref Ref) (*core.Document, error) {
	if ref.Version == 0 {
		return h.store.Current(caller, nil, ref.ID)
	}
	if err := h.store.RequireHistory(caller, ref.ID); err != nil {
		return nil, err
	}
	for doc, err := range h.store.History(ctx, ref.ID) {
		if err != nil || doc.Version == ref.Version {
			return doc, err
		}
		if doc.Version < ref.Version {
			break
		}
	}
	return nil, core.Errorf(core.ErrNotFound,
		"%s has no version %d, or no longer keeps it; its history lists those that it does", ref.ID, ref.Version)
}
