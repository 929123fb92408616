package center

import (
	"cmp"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

// MaxWatched bounds the documents, namespaces and views that one watch names.
const MaxWatched = 1000

// Watch follows documents, whole namespaces and merged views. It is about state: it may
// skip versions in a burst, but never goes back and never misses the last one.
type Watch struct {
	// Wake signals that Poll may have something new.
	Wake <-chan struct{}

	center       *Center
	subscription *core.Subscription
	selectors    []core.DocID
	views        []ViewSpec
	// after is the revision that the watcher has seen, if it has seen any.
	after *uint64
}

// Update is what changed up to a revision. It is never split, so a transaction arrives whole.
type Update struct {
	Revision uint64
	// Reset means that this is the full state, and anything not in it does not exist.
	Reset     bool
	Documents []*core.Document
	Views     []*View
}

// Empty reports whether there is nothing to tell but the revision.
func (u *Update) Empty() bool { return !u.Reset && len(u.Documents)+len(u.Views) == 0 }

// Watch starts from a revision, or from nothing if after is nil. The caller must Close it.
func (c *Center) Watch(selectors []core.DocID, views []ViewSpec, after *uint64) (*Watch, error) {
	if count := len(selectors) + len(views); count == 0 || count > MaxWatched {
		return nil, core.Errorf(core.ErrInvalid, "a watch names 1 to %d documents or views, such as doc=NAMESPACE/DATAID", MaxWatched)
	}
	subscribed := slices.Clone(selectors)
	for _, view := range views {
		for _, profile := range view.Profiles {
			possible := candidates(profile)
			subscribed = append(subscribed, possible[:]...)
		}
	}
	subscription := c.store.Subscribe(subscribed)
	return &Watch{Wake: subscription.C, center: c, subscription: subscription, selectors: selectors, views: views, after: after}, nil
}

// Close releases the watch.
func (w *Watch) Close() { w.subscription.Close() }

// Poll returns, without waiting, what has changed since the last call. It takes the caller
// each time, so that a watch ends with its credential.
func (w *Watch) Poll(caller *access.Caller) (update Update, err error) {
	for _, selector := range w.selectors {
		if err := caller.Require(access.Reader, selector); err != nil {
			return update, err
		}
	}
	w.center.store.Read(func(v core.View) {
		var after uint64
		if update.Reset = w.after == nil || *w.after < v.Floor(); !update.Reset {
			after = *w.after
		}
		// A watcher that is ahead of this node waits, and is never told an older revision.
		update.Revision = max(v.Revision(), after)
		update.Documents = v.ChangedSince(w.selectors, after)
		for _, view := range w.views {
			found := w.center.resolve(v, view)
			err = cmp.Or(err, found.readableBy(caller))
			if update.Reset || found.Version > after {
				update.Views = append(update.Views, found)
			}
		}
	})
	if err != nil {
		return Update{}, err
	}
	if update.Reset {
		update.Documents = slices.DeleteFunc(update.Documents, func(doc *core.Document) bool { return doc.Deleted })
	}
	w.after = new(update.Revision)
	return update, nil
}
