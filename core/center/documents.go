package center

import (
	"context"
	"iter"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/presence"
)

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

// listing is the source of a list: the documents that exist, or the deleted ones.
type listing struct {
	namespaces func(state core.State, after string) iter.Seq[string]
	documents  func(state core.State, namespace, after string) iter.Seq[*core.Document]
}

var (
	liveListing    = listing{core.State.Namespaces, core.State.Documents}
	deletedListing = listing{core.State.DeletedNamespaces, core.State.DeletedDocuments}
)

// Namespaces lists the namespaces in which the caller may read a document.
func (c *Center) Namespaces(caller *access.Caller, page Page) (names []string, more bool) {
	return liveListing.namespacePage(c.store, caller, page)
}

// DeletedNamespaces lists the namespaces in which the caller may read the history of a deleted document.
func (c *Center) DeletedNamespaces(caller *access.Caller, page Page) (names []string, more bool) {
	return deletedListing.namespacePage(c.store, caller, page)
}

func (l listing) namespacePage(store *callerstore.Store, caller *access.Caller, page Page) (names []string, more bool) {
	store.Read(func(state core.State) {
		names, more = take(l.namespaces(state, page.After), page.Limit, func(namespace string) bool {
			readable := store.Listable(state, caller)
			// An admin sees the namespace even if an address rule keeps them out, so that they can find the rule.
			_, shown := take(l.documents(state, namespace, ""), 0, func(doc *core.Document) bool {
				return readable(doc) || caller.May(access.Admin, doc.ID)
			})
			return shown
		})
	})
	return names, more
}

// Documents lists the documents of a namespace that the caller may read.
func (c *Center) Documents(
	caller *access.Caller, namespace string, page Page,
) (docs []*core.Document, more bool, err error) {
	return liveListing.documentPage(c.store, caller, namespace, page)
}

// DeletedDocuments lists the tombstones of a namespace whose history the caller may read.
func (c *Center) DeletedDocuments(
	caller *access.Caller, namespace string, page Page,
) (docs []*core.Document, more bool, err error) {
	return deletedListing.documentPage(c.store, caller, namespace, page)
}

func (l listing) documentPage(
	store *callerstore.Store, caller *access.Caller, namespace string, page Page,
) (docs []*core.Document, more bool, err error) {
	if err := core.CheckNamespace(namespace); err != nil {
		return nil, false, err
	}
	store.Read(func(state core.State) {
		docs, more = take(l.documents(state, namespace, page.After), page.Limit, store.Listable(state, caller))
	})
	return docs, more, nil
}

// Current returns a document as it is now, or a tombstone if it is absent.
func (c *Center) Current(caller *access.Caller, id core.DocID) (*core.Document, error) {
	return c.store.Current(caller, nil, id)
}

// CurrentFor is Current for an application, which gets a rollout's candidate if it is a canary.
func (c *Center) CurrentFor(caller *access.Caller, client *presence.Client, id core.DocID) (*core.Document, error) {
	return c.store.Current(caller, client, id)
}

// Document returns the current version, or an old one if version is not 0.
// A version that is a deletion is core.ErrNotFound.
func (c *Center) Document(
	ctx context.Context, caller *access.Caller, id core.DocID, version uint64,
) (*core.Document, error) {
	return c.history.document(ctx, caller, Ref{id, version})
}

// Keys parses a document that the Center returned.
func (c *Center) Keys(doc *core.Document) (*format.Document, error) { return c.store.Views.Parse(doc) }

// View finds the documents of a merged view, and fails unless the caller may read them all. It merges nothing yet.
// A nil client takes no part in rollouts.
func (c *Center) View(caller *access.Caller, client *presence.Client, spec view.Spec) (*view.View, error) {
	return c.store.View(caller, client, spec)
}
