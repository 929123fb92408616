package center

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/internal/presence"
)

// maxWatched bounds the documents, namespaces and views that one watch names.
const maxWatched = 1000

// Watch follows documents, whole namespaces and merged views. It delivers states rather than events: it may skip
// versions in a burst, but never goes back and never misses the last one.
type Watch struct {
	// Wake signals that Poll may have something new, or that access rights have changed.
	Wake <-chan struct{}

	center       *Center
	caller       *access.Caller
	subscription *core.Subscription
	selectors    []core.DocID
	views        []view.Spec
	// after is the revision that the watcher has seen, if started.
	after   uint64
	started bool

	client *presence.Client
	// held are the selectors, narrowed to what the caller had a role on when the watch began.
	held []core.DocID
	// sent is a copy of after that other goroutines may read.
	sent       atomic.Uint64
	remembered bool
}

// Update is what changed up to a revision. It is never split, so a transaction arrives whole.
type Update struct {
	Revision uint64
	// Reset means that this is the full state, and anything not in it does not exist.
	Reset     bool
	Documents []*core.Document
	Views     []*view.View
	// Withheld names, in a reset, the documents that the watcher is an admin of, but that address rules hide.
	Withheld []string
}

// Empty reports whether there is nothing to tell but the revision.
func (u *Update) Empty() bool { return !u.Reset && len(u.Documents)+len(u.Views) == 0 }

// Watch starts from the revision after, or with the full state if that is nil. A nil client is not listed, and takes
// no part in rollouts. Close the watch after use.
func (c *Center) Watch(
	caller *access.Caller, client *presence.Client, selectors []core.DocID, views []view.Spec, after *uint64,
) (*Watch, error) {
	if count := len(selectors) + len(views); count == 0 || count > maxWatched {
		return nil, core.Errorf(core.ErrInvalid,
			"a watch names 1 to %d documents or views, such as doc=NAMESPACE/DATAID", maxWatched)
	}
	if c.watches.Add(1) > c.maxWatches {
		c.watches.Add(-1)
		return nil, core.Errorf(core.ErrOverloaded,
			"this node has %d watches open, which is its limit; use another", c.maxWatches)
	}
	subscribed := append(slices.Concat(selectors, view.Dependencies(views)), access.Changes)
	watch := &Watch{
		center: c, caller: caller, subscription: c.nodeStore.Subscribe(subscribed),
		selectors: selectors, views: views, started: after != nil,
	}
	watch.Wake = watch.subscription.C
	if after != nil {
		watch.after = *after
		watch.sent.Store(*after)
	}
	if client != nil {
		watch.client, watch.held = new(*client), caller.Narrow(selectors)
		c.clients.AddWatcher(watch)
	}
	return watch, nil
}

// OnWake makes the watch call wake from now on, instead of signalling on Wake. wake must not block or call Poll.
func (w *Watch) OnWake(wake func()) { w.subscription.OnWake(wake) }

// Caller returns the watcher, with the grants that they had at the last Poll.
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
	// Only named clients send reports, so only they can be found to have left without applying their last version.
	if w.client.Name != "" && !w.remembered {
		w.EachTrace(w.center.clients.NoteDeparture)
	}
	w.center.clients.RemoveWatcher(w)
}

// Remember keeps the client listed after Close, for one that will poll again.
func (w *Watch) Remember() {
	w.remembered = true
	if w.client != nil {
		w.EachTrace(w.center.clients.NoteRead)
	}
}

// EachTrace calls visit for each document that the client watches, with the last revision that it was sent. It is safe
// to call while another goroutine polls.
func (w *Watch) EachTrace(visit func(presence.Trace)) {
	held := w.held
	if len(w.views) > 0 {
		held = slices.Clone(held)
		w.center.store.Read(func(state core.State) {
			for _, spec := range w.views {
				spec.Find(state, func(doc *core.Document) {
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
	// Read only a state on which the caller's grants are up to date, so that nothing written after a revocation is
	// sent. If they are not, authenticate again and retry.
	for {
		upToDate := false
		w.center.store.Read(func(state core.State) {
			upToDate = w.caller.UpToDate(state)
			if upToDate {
				update, err = w.collect(state)
			}
		})
		if upToDate {
			break
		}
		caller, err := w.center.authority.Reauthenticate(w.caller)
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

func (w *Watch) collect(state core.State) (update Update, err error) {
	authority := w.center.authority
	update.Reset = !w.started || w.after < state.Floor()
	for _, selector := range w.selectors {
		switch {
		case selector.DataID != core.AnyDataID:
			if err := authority.RequireRead(state, w.caller, state.Document(selector), selector); err != nil {
				return Update{}, err
			}
		case !w.caller.Reaches(selector.Namespace):
			return Update{}, callerstore.RefuseNamespace(w.caller, selector.Namespace)
		case access.VisibilityChanged(state, w.caller, selector.Namespace) > w.after:
			update.Reset = true // the watcher may have gained access to documents that it has never been sent
		}
	}
	after := w.after
	if update.Reset {
		after = 0
	}
	// A watcher that is ahead of this node waits, and is never told an older revision.
	update.Revision = max(state.Revision(), w.after)
	for _, spec := range w.views {
		found := w.center.store.Views.Resolve(state, spec, w.client)
		if err := w.center.store.RequireView(state, w.caller, found); err != nil {
			return Update{}, err
		}
		if update.Reset || found.Version > after {
			update.Views = append(update.Views, found)
		}
	}
	listed := w.center.store.Listable(state, w.caller)
	update.Documents = slices.DeleteFunc(state.ChangedSince(w.selectors, after), func(doc *core.Document) bool {
		hidden := !listed(doc) && !slices.Contains(w.selectors, doc.ID)
		if hidden && update.Reset && !doc.Deleted && w.caller.May(access.Admin, doc.ID) {
			update.Withheld = append(update.Withheld, doc.ID.String())
		}
		return hidden || update.Reset && doc.Deleted
	})
	for i, doc := range update.Documents {
		update.Documents[i] = release.ForClient(state, doc, w.client)
	}
	return update, nil
}
