package sdk

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/keelson-config/keelson/sdk/internal/feed"
)

// remoteFeed is the feed.Source that gets its views from a cluster.
type remoteFeed struct{ client *Client }

// Follow asks for the full state on every stream, and not for the changes since a revision. Those would be wrong if the
// revision came from another cluster that once had this address.
func (f remoteFeed) Follow(ctx context.Context, views []string, revision uint64) iter.Seq2[feed.Batch, error] {
	return func(yield func(feed.Batch, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		session := &feedSession{watchStream: watchStream{client: f.client}, views: views, revision: revision}
		session.yield = func(batch feed.Batch, err error) {
			if ctx.Err() == nil && !yield(batch, err) {
				cancel()
			}
		}
		for ctx.Err() == nil {
			if err := session.connect(ctx); err != nil {
				session.yield(feed.Batch{}, err)
				session.waitToReconnect(ctx)
			}
		}
	}
}

// feedSession is the state of one call to Follow, across all its reconnections.
type feedSession struct {
	watchStream
	views []string
	// revision is the latest that the subscriber has.
	revision uint64
	yield    func(feed.Batch, error)
	// refused are the views that are left out of the stream, because a node refuses a whole watch if it refuses one
	// view.
	refused []feed.ViewState
}

// connect runs one stream, until it breaks or a refused view can rejoin it.
func (f *feedSession) connect(ctx context.Context) (err error) {
	allowed := slices.DeleteFunc(slices.Clone(f.views), func(view string) bool {
		return slices.ContainsFunc(f.refused, func(state feed.ViewState) bool { return state.Name == view })
	})
	streaming, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	var regained bool
	if f.refused != nil {
		asking.Go(func() {
			regained = f.awaitAccess(streaming)
			cancel()
		})
	}
	if len(allowed) > 0 {
		err = f.stream(streaming, allowed)
	} else {
		f.yield(feed.Batch{Revision: f.revision, Views: f.refused}, nil)
		<-streaming.Done()
	}
	cancel()
	asking.Wait()
	switch {
	case regained:
		f.refused = nil
		return nil
	case isRefusal(err):
		return f.findRefusedViews(ctx, allowed, err)
	}
	return err
}

// checkAccess reads one view once, to learn whether the client may.
func (f *feedSession) checkAccess(ctx context.Context, view string) error {
	_, err := f.client.Changes(ctx, selectionOf(view), stable)
	return err
}

// badCredential reports whether the client's credential was refused, which fails every view. An anonymous client gets
// the same error for just one private view.
func (f *feedSession) badCredential(err error) bool {
	return errors.Is(err, ErrUnauthenticated) && !f.client.anonymous()
}

// findRefusedViews finds out which views made a node refuse the watch, and adds them to f.refused.
func (f *feedSession) findRefusedViews(ctx context.Context, views []string, whole error) error {
	before := len(f.refused)
	for _, view := range views {
		err := whole
		if len(views) > 1 && !f.badCredential(whole) {
			err = f.checkAccess(ctx, view)
		}
		if isRefusal(err) {
			f.refused = append(f.refused, feed.ViewState{Name: view, Err: err})
		} else if err != nil {
			return err
		}
	}
	if len(f.refused) == before {
		return whole
	}
	return nil
}

// awaitAccess reports true once a refused view may be read, and false when ctx ends.
func (f *feedSession) awaitAccess(ctx context.Context) bool {
	for round := 0; sleep(ctx, backOff(round, time.Second, 30*time.Second)); round++ {
		for _, state := range f.refused {
			node, _ := f.client.nodes.preferred()
			err := f.checkAccess(ctx, state.Name)
			if err == nil {
				return true
			}
			if f.badCredential(err) {
				f.client.nodes.moveOnFrom(node) // perhaps only this node does not know the credential
				break
			}
		}
	}
	return false
}

// stream runs one stream, and never delivers a revision below the subscriber's. If a node is behind, it is asked again
// with a linearizable read. If it is still behind and is one of the configured nodes, its cluster has replaced the one
// that the revision came from, and the lower revision is delivered after all.
func (f *feedSession) stream(ctx context.Context, views []string) error {
	var options []Option
	for _, linearizable := range []bool{false, true} {
		started := false
		err := f.read(ctx, f.client.watchCall(selectionOf(views...), options), func(update *Update, stale bool) bool {
			batch := feed.Batch{Revision: f.revision, Stale: stale}
			if update != nil {
				replaced := linearizable && !started && slices.Contains(f.client.nodes.configured, f.node)
				if update.Revision < f.revision && !replaced {
					return false
				}
				batch.Revision, batch.Views = update.Revision, viewStates(views, update)
				if !started {
					batch.Views, started = append(batch.Views, f.refused...), true
				}
			}
			f.revision = batch.Revision
			if started {
				f.yield(batch, nil)
			}
			return true
		})
		if err != nil {
			return err
		}
		options = []Option{Linearizable()}
	}
	f.client.nodes.moveOnFrom(f.node)
	return errorf(ErrUnavailable, "%s is behind revision %d, which this client has", f.node, f.revision)
}

func selectionOf(views ...string) (selection Selection) {
	for _, view := range views {
		if doc, isRaw := feed.RawDocument(view); isRaw {
			selection.Docs = append(selection.Docs, doc)
		} else {
			selection.Views = append(selection.Views, view)
		}
	}
	return selection
}

// viewStates gives the states that an update brings for the views that were asked for.
func viewStates(views []string, update *Update) []feed.ViewState {
	states := make([]feed.ViewState, len(update.Changes))
	for i, change := range update.Changes {
		states[i] = viewState(change)
	}
	// The full state leaves out a document that does not exist.
	for _, view := range views {
		doc, isRaw := feed.RawDocument(view)
		if !isRaw || !update.Reset {
			continue
		}
		if !slices.ContainsFunc(states, func(s feed.ViewState) bool { return s.Name == view }) {
			absent := errorf(ErrNotFound, "there is no document %s", doc)
			states = append(states, feed.ViewState{Name: view, Version: update.Revision, Err: absent})
		}
	}
	return states
}

func viewState(change Change) feed.ViewState {
	state := feed.ViewState{
		Name: change.View, Version: change.Version, Values: change.Values, Annotations: change.Annotations,
		Candidates: change.Candidates,
	}
	if change.View == "" {
		doc := change.Namespace + "/" + change.DataID
		content, err := change.Bytes()
		state.Name, state.Values, state.Err = feed.RawName(doc), feed.RawValues(content), err
		if change.Deleted {
			change.Error = "there is no document " + doc
		}
	}
	if change.Deleted {
		state.Err = errorf(ErrNotFound, "%s", change.Error)
	} else if change.Error != "" {
		state.Err = errorf(ErrBadContent, "%s", change.Error)
	}
	return state
}
