package sdk

import (
	"bytes"
	"slices"

	"github.com/keelson-config/keelson/sdk/internal/feed"
)

// record is a view as the feed, or the cache, last gave it.
type record struct {
	version    uint64
	values     *Values // nil if there are none
	err        error
	candidates []uint64

	// accepted is set once a subscription has taken the values, and rejection once one could not.
	accepted  bool
	rejection error
	// unconfirmed is set while a subscription that reports for itself has not yet said that the values work.
	unconfirmed bool
	// fallback has the stable values, if a subscription has taken them in the place of a candidate.
	fallback *Values
}

func (s *Subscriber) newRecord(state feed.ViewState) *record {
	made := &record{version: state.Version, err: state.Err, candidates: state.Candidates}
	if made.err == nil {
		made.values, made.err = newValues(state.Name, state.Version, state.Values, s.logger)
	}
	if made.values != nil {
		made.values.candidates, made.values.annotations = state.Candidates, state.Annotations
	}
	return made
}

// is compares the text too, because versions from different clusters mean nothing to each other.
func (r *record) is(state feed.ViewState) bool {
	switch {
	case r == nil || r.version != state.Version || !slices.Equal(r.candidates, state.Candidates):
		return false
	case r.values != nil:
		return r.err == nil && bytes.Equal(r.values.raw, state.Values) && bytes.Equal(r.values.annotations, state.Annotations)
	}
	return state.Err != nil && state.Err.Error() == r.err.Error()
}

func (r *record) isCandidate() bool { return r != nil && len(r.candidates) > 0 }
