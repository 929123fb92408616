// Package feed defines the change feed that an sdk.Subscriber reads its views from. An sdk.Client feeds it from a
// cluster, and package embedded from a store in this process. Start with [Source].
package feed

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
)

// Source is where a subscriber gets its views.
type Source interface {
	// Follow yields until ctx ends. Its first batch has every view, and later ones have those that changed. revision is
	// the one that the subscriber has; a feed goes below it only if the store was replaced. An error says that the
	// store is out of reach for now, and does not end the sequence.
	Follow(ctx context.Context, views []string, revision uint64) iter.Seq2[Batch, error]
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
	// Annotations hold what JSON cannot express about Values, such as YAML's tags.
	Annotations json.RawMessage
	// Candidates are the ids of the rollouts whose candidates the view is made of.
	Candidates []uint64
}

// rawMark is the prefix for following one document's own bytes as if they were a view. No view's name has it.
const rawMark = "="

// RawName is the name to follow for the bytes of a document.
func RawName(doc string) string { return rawMark + doc }

// RawDocument undoes RawName, and reports whether the name came from it.
func RawDocument(name string) (doc string, isRaw bool) { return strings.CutPrefix(name, rawMark) }

// RawValues is the Values of a document that is followed for its bytes: a JSON string with their base64.
func RawValues(content []byte) json.RawMessage {
	encoded, _ := json.Marshal(append([]byte{}, content...)) // bytes always encode
	return encoded
}
