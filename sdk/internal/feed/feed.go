// Package feed is the seam between an sdk.Subscriber and where its views come from:
// a cluster, for an sdk.Client, or a store in this process, for package embedded. Start with [Source].
package feed

import (
	"context"
	"encoding/json"
	"iter"
)

// Source is where a subscriber gets its views.
type Source interface {
	// Follow yields until ctx ends. Its first batch has every view, and later ones those that changed.
	// held is the revision that the subscriber has; a feed goes below it only if the store was replaced.
	// An error says that the store is out of reach for now, and does not end the sequence.
	Follow(ctx context.Context, views []string, held uint64) iter.Seq2[Batch, error]
}

// Batch brings all followed views to one revision.
type Batch struct {
	Revision uint64
	// Stale means that the source may be behind its cluster.
	Stale bool
	Views []ViewState
}

// ViewState is a merged view at one version.
type ViewState struct {
	Name    string
	Version uint64
	// Values is the merged tree. Err says why there is none, and is sdk.ErrNotFound if a profile does not exist.
	Values json.RawMessage
	Err    error
	// Candidates are the ids of the rollouts whose candidates the view is made of.
	Candidates []uint64
}
