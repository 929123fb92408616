package center

import (
	"cmp"
	"context"
	"iter"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/presence"
)

// Linearize returns once reads on this node show every write acknowledged before the call.
// Without it, the reads below come from whatever this node has applied.
// It returns the caller as they stand on that state, who is the one to read it.
func (c *Center) Linearize(ctx context.Context, caller *access.Caller) (*access.Caller, error) {
	return c.authority.Linearize(ctx, caller)
}

// Page selects part of a list: at most Limit items, after the named one.
type Page struct {
	After string
	Limit int
}

// take returns one page of the items that pass, and whether more follow.
func take[T any](items iter.Seq[T], limit int, passes func(T) bool) (page []T, more bool) {
	page = []T{}
	for item := range items {
		if !passes(item) {
			continue
		}
		if len(page) == limit {
			return page, true
		}
		page = append(page, item)
	}
	return page, false
}

// listing is what a list draws on: the documents that exist, or the deleted ones.
type listing struct {
	namespaces func(v core.View, after string) iter.Seq[string]
	documents  func(v core.View, namespace, after string) iter.Seq[*core.Document]
}

var (
	liveListing    = listing{core.View.Namespaces, core.View.Documents}
	deletedListing = listing{core.View.DeletedNamespaces, core.View.DeletedDocuments}
)

// Namespaces lists those in which the caller may read a document.
func (c *Center) Namespaces(caller *access.Caller, page Page) (names []string, more bool) {
	return c.listNamespaces(liveListing, caller, page)
}

// DeletedNamespaces lists those in which the caller may read the history of a deleted document.
func (c *Center) DeletedNamespaces(caller *access.Caller, page Page) (names []string, more bool) {
	return c.listNamespaces(deletedListing, caller, page)
}

func (c *Center) listNamespaces(from listing, caller *access.Caller, page Page) (names []string, more bool) {
	c.store.Read(func(v core.View) {
		names, more = take(from.namespaces(v, page.After), page.Limit, func(namespace string) bool {
			readable := c.readableBy(v, caller)
			// An admin is shown the way to a rule that keeps them out.
			_, shown := take(from.documents(v, namespace, ""), 0, func(doc *core.Document) bool { return readable(doc) || caller.May(access.Admin, doc.ID) })
			return shown
		})
	})
	return names, more
}

// Documents lists those of a namespace that the caller may read.
func (c *Center) Documents(caller *access.Caller, namespace string, page Page) (docs []*core.Document, more bool, err error) {
	return c.listDocuments(liveListing, caller, namespace, page)
}

// DeletedDocuments lists the tombstones of a namespace whose history the caller may read.
func (c *Center) DeletedDocuments(caller *access.Caller, namespace string, page Page) (docs []*core.Document, more bool, err error) {
	return c.listDocuments(deletedListing, caller, namespace, page)
}

func (c *Center) listDocuments(from listing, caller *access.Caller, namespace string, page Page) (docs []*core.Document, more bool, err error) {
	if err := core.CheckNamespace(namespace); err != nil {
		return nil, false, err
	}
	c.store.Read(func(v core.View) {
		docs, more = take(from.documents(v, namespace, page.After), page.Limit, c.readableBy(v, caller))
	})
	return docs, more, nil
}

// readableBy is for lists, which show nothing to the anonymous: a public document is for those who know its name.
func (c *Center) readableBy(v core.View, caller *access.Caller) func(*core.Document) bool {
	return func(doc *core.Document) bool {
		return caller.May(access.Reader, doc.ID) && c.authority.MayRead(v, caller, doc)
	}
}

// Current returns a document as it is now: a tombstone if it is absent.
func (c *Center) Current(caller *access.Caller, id core.DocID) (*core.Document, error) {
	return c.CurrentFor(caller, nil, id)
}

// CurrentFor is Current for an application, which may be a canary.
func (c *Center) CurrentFor(caller *access.Caller, client *presence.Client, id core.DocID) (doc *core.Document, err error) {
	if err := id.Check(); err != nil {
		return nil, err
	}
	c.store.Read(func(v core.View) {
		doc = servedTo(v, v.Document(id), client)
		err = c.authority.RequireRead(v, caller, doc, id)
	})
	return doc, err
}

// checkHistory takes a role even for a public document, whose past was perhaps not meant to be.
func (c *Center) checkHistory(caller *access.Caller, id core.DocID) error {
	_, err := c.Current(caller, id)
	return cmp.Or(err, caller.Require(access.Reader, id))
}

// Document returns the current version, or a kept one if version is not 0.
// A version that is a deletion is core.ErrNotFound.
func (c *Center) Document(ctx context.Context, caller *access.Caller, id core.DocID, version uint64) (*core.Document, error) {
	doc, err := c.versionOf(ctx, caller, id, version)
	if err != nil {
		return nil, err
	}
	if doc.Deleted && version != 0 {
		return nil, core.Errorf(core.ErrNotFound, "version %d of %s is its deletion, and has no text", version, id)
	}
	return doc, c.notFound(caller, doc)
}

// versionOf is Document, but returns tombstones too.
func (c *Center) versionOf(ctx context.Context, caller *access.Caller, id core.DocID, version uint64) (*core.Document, error) {
	if version == 0 {
		return c.Current(caller, id)
	}
	if err := c.checkHistory(caller, id); err != nil {
		return nil, err
	}
	for doc, err := range c.store.History(ctx, id) {
		if err != nil || doc.Version == version {
			return doc, err
		}
		if doc.Version < version {
			break
		}
	}
	return nil, core.Errorf(core.ErrNotFound, "%s has no version %d, or no longer keeps it; its history lists those that it does", id, version)
}

// neverWritten tells a name that nothing is known of from a deleted document's.
func neverWritten(doc *core.Document) bool { return doc.Deleted && doc.UnixMilli == 0 }

// sameContent holds across a step of a rollout, or a write that repeats the text.
func sameContent(a, b *core.Document) bool {
	return a.Text == b.Text && a.Format == b.Format && a.Deleted == b.Deleted
}

func (c *Center) current(id core.DocID) (doc *core.Document) {
	c.store.Read(func(v core.View) { doc = v.Document(id) })
	return doc
}

// Keys parses a document that Document returned.
func (c *Center) Keys(doc *core.Document) (*format.Document, error) {
	if c.current(doc.ID) != doc {
		return doc.Parse() // an old version or a candidate must not displace the current one in the cache
	}
	return c.store.Parse(doc)
}
