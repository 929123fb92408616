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

type remoteFeed struct{ client *Client }

// Follow asks for the full state on every stream and not for the changes since a revision:
// those would be wrong if the revision came from another cluster that once had this address.
func (f remoteFeed) Follow(ctx context.Context, views []string, held uint64) iter.Seq2[feed.Batch, error] {
	return func(yield func(feed.Batch, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		following := &follower{link: link{client: f.client}, views: views, held: held, yield: func(batch feed.Batch, err error) {
			if ctx.Err() == nil && !yield(batch, err) {
				cancel()
			}
		}}
		for ctx.Err() == nil {
			if err := following.connect(ctx); err != nil {
				following.yield(feed.Batch{}, err)
				following.rest(ctx)
			}
		}
	}
}

type follower struct {
	link
	views []string
	held  uint64
	yield func(feed.Batch, error)
	// refused are left out of the stream, because a node refuses a whole watch for one view's sake.
	refused []feed.ViewState
}

// connect runs one stream, until it breaks or a refused view can rejoin it.
func (f *follower) connect(ctx context.Context) (err error) {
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
		f.yield(feed.Batch{Revision: f.held, Views: f.refused}, nil)
		<-streaming.Done()
	}
	cancel()
	switch asking.Wait(); {
	case regained:
		f.refused = nil
		return nil
	case refusal(err):
		return f.sift(ctx, allowed, err)
	}
	return err
}

func (f *follower) ask(ctx context.Context, view string) error {
	_, err := f.client.Changes(ctx, selectionOf(view), stable)
	return err
}

// badCredential tells a refusal of every view from one that an anonymous client gets for a private one.
func (f *follower) badCredential(err error) bool {
	return errors.Is(err, ErrUnauthenticated) && !f.client.anonymous()
}

// sift finds out which views a refusal was about.
func (f *follower) sift(ctx context.Context, views []string, whole error) error {
	before := len(f.refused)
	for _, view := range views {
		err := whole
		if len(views) > 1 && !f.badCredential(whole) {
			err = f.ask(ctx, view)
		}
		if refusal(err) {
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
func (f *follower) awaitAccess(ctx context.Context) bool {
	for round := 0; sleep(ctx, backOff(round, time.Second, 30*time.Second)); round++ {
		for _, state := range f.refused {
			node, _ := f.client.nodes.preferred()
			err := f.ask(ctx, state.Name)
			if err == nil {
				return true
			}
			if f.badCredential(err) {
				f.client.nodes.leave(node) // it may be the only one that does not know the credential
				break
			}
		}
	}
	return false
}

// stream never delivers a revision below the one held, unless a configured node shows by a
// linearizable read that its cluster has not come that far, and so is not the one that it came from.
func (f *follower) stream(ctx context.Context, views []string) error {
	var options []Option
	for _, proven := range []bool{false, true} {
		started := false
		err := f.read(ctx, f.client.watchCall(selectionOf(views...), options), func(update *Update, stale bool) bool {
			batch := feed.Batch{Revision: f.held, Stale: stale}
			if update != nil {
				if replaced := proven && !started && slices.Contains(f.client.nodes.given, f.node); update.Revision < f.held && !replaced {
					return false
				}
				if batch.Revision, batch.Views = update.Revision, viewStates(views, update); !started {
					batch.Views, started = append(batch.Views, f.refused...), true
				}
			}
			if f.held = batch.Revision; started {
				f.yield(batch, nil)
			}
			return true
		})
		if err != nil {
			return err
		}
		options = []Option{Linearizable()}
	}
	f.client.nodes.leave(f.node)
	return errorf(ErrUnavailable, "%s is behind revision %d, which this client has", f.node, f.held)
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
	// The full state is silent about a document that does not exist.
	for _, view := range views {
		if doc, isRaw := feed.RawDocument(view); isRaw && update.Reset && !slices.ContainsFunc(states, func(s feed.ViewState) bool { return s.Name == view }) {
			states = append(states, feed.ViewState{Name: view, Version: update.Revision, Err: errorf(ErrNotFound, "there is no document %s", doc)})
		}
	}
	return states
}

func viewState(change Change) feed.ViewState {
	state := feed.ViewState{Name: change.View, Version: change.Version, Values: change.Values, Annotations: change.Annotations, Candidates: change.Candidates}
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
