// Package embedded gives the [sdk.Configuration] of a store in this process, with no server and no network.
// Code that takes a Configuration works the same over either. Start with [New].
package embedded

import (
	"context"
	"encoding/json"
	"iter"
	"log/slog"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/sdk"
	"github.com/keelson-config/keelson/sdk/internal/feed"
)

// New returns a subscriber to the store's merged views. The logger may be nil.
// Closing the subscriber leaves the store open.
func New(store core.ConfigStoreManager, logger *slog.Logger) *sdk.Subscriber {
	return sdk.NewSubscriber(source{store, view.NewResolver(store, nil)}, logger)
}

// source reads for the program that owns the store, so no access rule or rollout applies.
type source struct {
	store core.ConfigStoreManager
	views *view.Resolver
}

// read returns all of the views and documents at one revision.
func (s source) read(specs []view.Spec, ids []core.DocID) (views []*view.View, docs []*core.Document, revision uint64) {
	s.store.Read(func(state core.State) {
		revision = state.Revision()
		for _, spec := range specs {
			views = append(views, s.views.Resolve(state, spec, nil))
		}
		for _, id := range ids {
			docs = append(docs, state.Document(id))
		}
	})
	return views, docs, revision
}

func (s source) Follow(ctx context.Context, names []string, _ uint64) iter.Seq2[feed.Batch, error] {
	return func(yield func(feed.Batch, error) bool) {
		var specs []view.Spec
		var ids []core.DocID
		var changed []feed.ViewState
		for _, name := range names {
			var err error
			if doc, isRaw := feed.RawDocument(name); isRaw {
				var id core.DocID
				if id, err = core.ParseDocID(doc); err == nil {
					ids = append(ids, id)
				}
			} else {
				var spec view.Spec
				if spec, err = view.Parse(name); err == nil {
					specs = append(specs, spec)
				}
			}
			if err != nil {
				changed = append(changed, feed.ViewState{Name: name, Err: translate(err)})
			}
		}
		subscription := s.store.Subscribe(append(view.Dependencies(specs), ids...))
		defer subscription.Close()
		sent := map[string]uint64{}
		isNews := func(name string, version uint64) bool {
			last, found := sent[name]
			sent[name] = version
			return !found || last != version
		}
		for ; ; changed = nil {
			views, docs, revision := s.read(specs, ids)
			for _, merged := range views {
				if isNews(merged.Name, merged.Version) {
					changed = append(changed, stateOf(merged))
				}
			}
			for _, doc := range docs {
				if isNews(feed.RawName(doc.ID.String()), doc.Version) {
					changed = append(changed, rawStateOf(doc))
				}
			}
			if !yield(feed.Batch{Revision: revision, Views: changed}, nil) {
				return
			}
			select {
			case <-subscription.C:
			case <-ctx.Done():
				return
			}
		}
	}
}

func stateOf(merged *view.View) feed.ViewState {
	state := feed.ViewState{Name: merged.Name, Version: merged.Version}
	tree, err := merged.Lookup("")
	if err == nil {
		state.Values, err = tree.MarshalJSON()
	}
	if err == nil && tree.Annotations() != nil {
		state.Annotations, err = json.Marshal(tree.Annotations())
	}
	state.Err = translate(err)
	return state
}

func rawStateOf(doc *core.Document) feed.ViewState {
	content, err := doc.Format.Content(doc.Text)
	if doc.Deleted {
		err = doc.MustExist()
	}
	return feed.ViewState{
		Name: feed.RawName(doc.ID.String()), Version: doc.Version,
		Values: feed.RawValues([]byte(content)), Err: translate(err),
	}
}

// translate gives a failure the sentinel that it would have had over HTTP.
func translate(err error) error {
	if err == nil {
		return nil
	}
	described := core.AsError(err)
	return &sdk.Error{Code: sdk.Code(described.Code), Detail: described.Message}
}
