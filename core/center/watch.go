package center

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/internal/presence"
)

// maxWatched bounds the documents, namespaces and views that one watch names.
const maxWatched = 1000

// Watch follows documents, whole namespaces and merged views. It is about state: it may
// skip versions in a burst, but never goes back and never misses the last one.
type Watch struct {
	// Wake signals that Poll may have something new, be it only that access has changed.
	Wake <-chan struct{}

	center       *Center
	caller       *access.Caller
	subscription *core.Subscription
	selectors    []core.DocID
	views        []ViewSpec
	// after is the revision that the watcher has seen, if started.
	after   uint64
	started bool

	client *presence.Client
	// held are the selectors, less what the caller had no role on at the start.
	held []core.DocID
	// sent is after, for other goroutines.
	sent       atomic.Uint64
	remembered bool
}

// Update is what changed up to a revision. It is never split, so a transaction arrives whole.
type Update struct {
	Revision uint64
	// Reset means that this is the full state, and anything not in it does not exist.
	Reset     bool
	Documents []*core.Document
	Views     []*View
	// Withheld names, in a reset, the documents that only their address rules keep from their admin.
	Withheld []string
}

// Empty reports whether there is nothing to tell but the revision.
func (u *Update) Empty() bool { return !u.Reset && len(u.Documents)+len(u.Views) == 0 }

// Watch starts from a revision, or from nothing if after is nil. A nil client is not listed, and takes no part in rollouts.
// The caller must Close it.
func (c *Center) Watch(caller *access.Caller, client *presence.Client, selectors []core.DocID, views []ViewSpec, after *uint64) (*Watch, error) {
	if count := len(selectors) + len(views); count == 0 || count > maxWatched {
		return nil, core.Errorf(core.ErrInvalid, "a watch names 1 to %d documents or views, such as doc=NAMESPACE/DATAID", maxWatched)
	}
	if c.watches.Add(1) > c.maxWatches {
		c.watches.Add(-1)
		return nil, core.Errorf(core.ErrOverloaded, "this node has %d watches open, which is its limit; use another", c.maxWatches)
	}
	subscribed := append(slices.Concat(selectors, spellingsOf(views)), access.Changes)
	watch := &Watch{center: c, caller: caller, subscription: c.store.Subscribe(subscribed), selectors: selectors, views: views, started: after != nil}
	if watch.Wake = watch.subscription.C; after != nil {
		watch.after = *after
		watch.sent.Store(*after)
	}
	if client != nil {
		watch.client, watch.held = new(*client), caller.Narrow(selectors)
		c.roster.join(watch)
	}
	return watch, nil
}

// spellingsOf lists every document that could change one of the views.
func spellingsOf(views []ViewSpec) (ids []core.DocID) {
	for _, view := range views {
		for _, profile := range view.Profiles {
			possible := spellings(profile)
			ids = append(ids, possible[:]...)
		}
	}
	return ids
}

// OnWake has wake called from now on, in the place of a signal on Wake. It must not wait, nor call Poll.
func (w *Watch) OnWake(wake func()) { w.subscription.OnWake(wake) }

// Caller is the watcher, as they stood at the last Poll.
func (w *Watch) Caller() *access.Caller { return w.caller }

// Ahead reports whether the watcher has a revision that this node has not reached.
func (w *Watch) Ahead() bool { return w.after > w.center.Revision() }

// Close releases the watch. Call it once.
func (w *Watch) Close() {
	w.subscription.Close()
	w.center.watches.Add(-1)
	if w.client == nil {
		return
	}
	// Only a client with a name reports, and so can be seen to have left without taking its last version.
	if w.client.Name != "" && !w.remembered {
		w.eachTrace(w.center.roster.departures.Put)
	}
	w.center.roster.leave(w)
}

// Remember keeps the client listed after Close, for one that will poll again.
func (w *Watch) Remember() {
	if w.remembered = true; w.client != nil {
		w.eachTrace(w.center.roster.reads.Put)
	}
}

// eachTrace says what the client holds. It is safe to call while another goroutine polls.
func (w *Watch) eachTrace(visit func(presence.Trace)) {
	held := w.held
	if len(w.views) > 0 {
		held = slices.Clone(held)
		w.center.store.Read(func(v core.View) {
			for _, view := range w.views {
				view.find(v, func(doc *core.Document) {
					if doc != nil {
						held = append(held, doc.ID)
					}
				})
			}
		})
	}
	trace := presence.Trace{Client: *w.client, Revision: w.sent.Load(), Time: time.Now()}
	for _, trace.Doc = range held {
		visit(trace)
	}
}

// Poll returns, without waiting, what has changed since the last call. It fails
// once the caller's credential, or a document's rule, no longer allows the watch.
func (w *Watch) Poll() (update Update, err error) {
	// The caller was judged on the very state that is read, so nothing written after a revocation gets out.
	for {
		judged := false
		w.center.store.Read(func(v core.View) {
			if judged = w.caller.JudgedOn(v); judged {
				update, err = w.collect(v)
			}
		})
		if judged {
			break
		}
		caller, err := w.center.authority.Again(w.caller)
		if err != nil {
			return Update{}, err
		}
		w.caller = caller
	}
	if err != nil {
		return Update{}, err
	}
	w.after, w.started = update.Revision, true
	w.sent.Store(w.after)
	return update, nil
}

func (w *Watch) collect(v core.View) (update Update, err error) {
	authority := w.center.authority
	update.Reset = !w.started || w.after < v.Floor()
	for _, selector := range w.selectors {
		switch {
		case selector.DataID != core.AnyDataID:
			err = cmp.Or(err, authority.RequireRead(v, w.caller, v.Document(selector), selector))
		case !w.caller.Reaches(selector.Namespace):
			err = cmp.Or(err, errNoReach(w.caller, selector.Namespace))
		case access.SightChanged(v, w.caller, selector.Namespace) > w.after:
			update.Reset = true // documents that the watcher has never seen may have come into sight
		}
	}
	after := w.after
	if update.Reset {
		after = 0
	}
	// A watcher that is ahead of this node waits, and is never told an older revision.
	update.Revision = max(v.Revision(), w.after)
	for _, spec := range w.views {
		view := w.center.resolve(v, spec, w.client)
		if err = cmp.Or(err, view.readableBy(v, w.caller)); update.Reset || view.Version > after {
			update.Views = append(update.Views, view)
		}
	}
	if err != nil {
		return Update{}, err
	}
	listed := w.center.readableBy(v, w.caller)
	update.Documents = slices.DeleteFunc(v.ChangedSince(w.selectors, after), func(doc *core.Document) bool {
		hidden := !listed(doc) && !slices.Contains(w.selectors, doc.ID)
		if hidden && update.Reset && !doc.Deleted && w.caller.May(access.Admin, doc.ID) {
			update.Withheld = append(update.Withheld, doc.ID.String())
		}
		return hidden || update.Reset && doc.Deleted
	})
	for i, doc := range update.Documents {
		update.Documents[i] = servedTo(v, doc, w.client)
	}
	return update, nil
}
