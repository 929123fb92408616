// Package embedded gives the [sdk.Configuration] of a store in this process, with no server and no network.
// Code that takes a Configuration works the same over either. Start with [New].
package embedded

import (
	"context"
	"iter"
	"log/slog"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/sdk"
	"github.com/keelson-config/keelson/sdk/internal/feed"
)

// New returns a subscriber to the store's merged views. The logger may be nil.
// Closing the subscriber leaves the store open.
func New(store core.ConfigStoreManager, logger *slog.Logger) *sdk.Subscriber {
	return sdk.NewSubscriber(source{center.NewOwner(store)}, logger)
}

type source struct{ owner center.Owner }

func (s source) Follow(ctx context.Context, names []string, _ uint64) iter.Seq2[feed.Batch, error] {
	return func(yield func(feed.Batch, error) bool) {
		var specs []center.ViewSpec
		var changed []feed.ViewState
		for _, name := range names {
			if spec, err := center.ParseView(name); err != nil {
				changed = append(changed, feed.ViewState{Name: name, Err: translate(err)})
			} else {
				specs = append(specs, spec)
			}
		}
		subscription := s.owner.Subscribe(specs)
		defer subscription.Close()
		for sent := map[string]uint64{}; ; changed = nil {
			views, revision := s.owner.Views(specs)
			for _, view := range views {
				if version, found := sent[view.Name]; !found || version != view.Version {
					changed, sent[view.Name] = append(changed, stateOf(view)), view.Version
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

func stateOf(view *center.View) feed.ViewState {
	state := feed.ViewState{Name: view.Name, Version: view.Version}
	tree, err := view.Lookup("")
	if err == nil {
		state.Values, err = tree.MarshalJSON()
	}
	state.Err = translate(err)
	return state
}

// translate gives a failure the sentinel that it would have had over HTTP.
func translate(err error) error {
	if err == nil {
		return nil
	}
	described := core.AsError(err)
	return &sdk.Error{Code: sdk.Code(described.Code), Detail: described.Message}
}
