package sdk

import (
	"bytes"
	"slices"

	"github.com/keelson-config/keelson/sdk/internal/feed"
)

// receivedView is a view as the feed or the cache last gave it, whether or not a subscription has accepted it.
type receivedView struct {
	version    uint64
	values     *Values // nil if there are none
	err        error
	candidates []uint64

	// accepted is set once a subscription has taken the values, and rejection once one has refused them.
	accepted  bool
	rejection error
	// unconfirmed is set while a Confirmed subscription has not yet said that the values work.
	unconfirmed bool
	// fallback has the stable values, if a subscription has taken them in the place of a candidate.
	fallback *Values
}

func (s *Subscriber) newReceivedView(state feed.ViewState) *receivedView {
	made := &receivedView{version: state.Version, err: state.Err, candidates: state.Candidates}
	if made.err == nil {
		made.values, made.err = newValues(state.Name, state.Version, state.Values, s.logger)
	}
	if made.values != nil {
		made.values.candidates, made.values.annotations = state.Candidates, state.Annotations
	}
	return made
}

// is reports whether the state is the one that r already has. It compares the text too, because two clusters may use
// one version number for different values.
func (r *receivedView) is(state feed.ViewState) bool {
	switch {
	case r == nil || r.version != state.Version || !slices.Equal(r.candidates, state.Candidates):
		return false
	case r.values != nil:
		return r.err == nil && bytes.Equal(r.values.raw, state.Values) &&
			bytes.Equal(r.values.annotations, state.Annotations)
	}
	return state.Err != nil && state.Err.Error() == r.err.Error()
}

func (r *receivedView) isCandidate() bool { return r != nil && len(r.candidates) > 0 }
