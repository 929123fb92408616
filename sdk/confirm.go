package sdk

import "slices"

// confirmation holds the arguments of a call to Confirm.
type confirmation struct {
	values  *Values
	failure error
}

// Confirm reports what became of the values of a [Confirmed] subscription: that they are applied if failure is nil,
// and else that they are rejected, and why. The report goes in the background, or at once with [Client.SendReports].
func (s *Subscriber) Confirm(values *Values, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.received[values.view]
	for open := range s.subscriptions {
		if open.view != values.view || !open.confirms {
			continue
		}
		open.confirmation = confirmation{values, failure}
		if current != nil && open.source == current {
			open.applyConfirmation(current)
		}
	}
	switch {
	case s.remote == nil || s.remote.config.Stable: // nothing is reported
	case current != nil && values.same(current.values):
		s.updateCache()
		s.report(values.view)
	case current == nil || current.rejection == nil:
		// A later version has arrived meanwhile and is not confirmed yet, so report on the one that the program names.
		earlier := &receivedView{
			version: values.version, candidates: values.candidates, accepted: true, rejection: failure,
		}
		s.remote.reporter.enqueue(values.view, earlier)
	}
}

// applyConfirmation marks a received view as applied or rejected, if the program's last confirmation was for the same
// values. It compares values and not versions, because each step of a rollout makes a new version.
func (s *subscription) applyConfirmation(state *receivedView) {
	if !s.confirms {
		return
	}
	last := s.confirmation
	state.unconfirmed = !last.values.same(state.values)
	// A failure from before a rollout began does not count as a rejection of that rollout.
	if !state.unconfirmed && last.failure != nil && state.isCandidate() {
		state.unconfirmed = !slices.Equal(last.values.candidates, state.candidates)
	}
	if !state.unconfirmed {
		state.rejection = last.failure
	}
}
