package center

import (
	"context"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
)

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

// Describe leaves out a document's name and text.
func Describe(doc *core.Document) Version {
	return Version{doc.Version, doc.Author, doc.Time(), doc.Message, doc.Deleted, doc.Format, doc.Format.Size(doc.Text)}
}

// History lists the kept versions of a document, also of a deleted one, newest first.
func (c *Center) History(ctx context.Context, caller *access.Caller, id core.DocID) ([]Version, error) {
	if err := c.checkHistory(caller, id); err != nil {
		return nil, err
	}
	var versions []Version
	for doc, err := range c.store.History(ctx, id) {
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
