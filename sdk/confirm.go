package sdk

import "slices"

// verdict is what a program made of some values.
type verdict struct {
	values  *Values
	failure error
}

// Confirm reports what became of the values of a [Confirmed] subscription: that they are applied if failure is nil,
// and else that they are rejected, and why. The report goes in the background, or at once with [Client.SendReports].
func (s *Subscriber) Confirm(values *Values, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.records[values.view]
	for open := range s.subscriptions {
		if open.view != values.view || !open.confirms {
			continue
		}
		if open.verdict = (verdict{values, failure}); current != nil && open.source == current {
			open.judge(current)
		}
	}
	switch {
	case s.remote == nil || s.remote.config.Stable:
	case current != nil && values.same(current.values):
		s.updateCache()
		s.report(values.view)
	case current == nil || current.rejection == nil:
		// A later version has come meanwhile, on which there is no verdict yet.
		s.remote.reporter.note(values.view, &record{version: values.version, candidates: values.candidates, accepted: true, rejection: failure})
	}
}

// judge gives a record the program's verdict, if that was on the same values: each step of a rollout makes a new version.
func (s *subscription) judge(state *record) {
	if !s.confirms {
		return
	}
	last := s.verdict
	state.unconfirmed = !last.values.same(state.values)
	// A failure from before a rollout is not held against it.
	if !state.unconfirmed && last.failure != nil && state.isCandidate() {
		state.unconfirmed = !slices.Equal(last.values.candidates, state.candidates)
	}
	if !state.unconfirmed {
		state.rejection = last.failure
	}
}
