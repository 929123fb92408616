package sdk

import (
	"context"
	"errors"
	"fmt"
)

// rejection is a hook's refusal of a version.
type rejection struct {
	view    string
	version uint64
	cause   error
}

func (r *rejection) Error() string {
	return fmt.Sprintf("version %d of %s is %v: %v", r.version, r.view, ErrRejected, r.cause)
}

func (r *rejection) Unwrap() []error { return []error{ErrRejected, r.cause} }

// reasonOf returns a hook's own message, without the view and the version, which a report has as fields.
func reasonOf(err error) string {
	if refused, byHook := errors.AsType[*rejection](err); byHook {
		err = refused.cause
	}
	return err.Error()
}

// report tells the cluster, if there is one, whether a view's current version was applied or rejected.
func (s *Subscriber) report(view string) {
	if s.remote != nil && !s.remote.config.Stable {
		s.remote.reporter.enqueue(view, s.received[view])
	}
}

// fallBack gives the stable values to a subscription that has rejected a candidate and has no earlier values, so that a
// bad rollout cannot keep a canary from starting. The stable values must pass the subscription's hooks and the extra
// ones.
func (s *subscription) fallBack(ctx context.Context, candidate *receivedView, extra ...func(*Values) error) {
	owner := s.owner
	if owner.remote == nil {
		return
	}
	update, err := owner.remote.Changes(ctx, selectionOf(s.view), stable)
	if err != nil || len(update.Changes) != 1 {
		return
	}
	state := viewState(update.Changes[0])
	// The rejection may already have aborted the rollout, which makes a newer version. The stream will bring that
	// version, and versions must never go down, so these values get no higher one than the candidate's.
	state.Version = min(state.Version, candidate.version)
	fallback := owner.newReceivedView(state)

	owner.mu.Lock()
	defer owner.mu.Unlock()
	overtaken := s.source != nil && s.source != candidate
	if overtaken || s.alive.Err() != nil || fallback.values == nil || runHooks(extra, fallback.values) != nil {
		return
	}
	fallback.err = candidate.rejection
	s.offer(fallback)
	if s.source == fallback {
		candidate.fallback = fallback.values
		owner.updateCache()
	}
	owner.storeSnapshot()
}

// startOnStable falls back to the stable values if the subscription rejected a candidate as its first values. It
// reports whether the subscription has values now.
func (s *subscription) startOnStable(ctx context.Context) bool {
	s.owner.mu.Lock()
	refused := s.owner.received[s.view]
	wanted := s.source == nil && refused.isCandidate() && refused.rejection != nil
	s.owner.mu.Unlock()
	if wanted {
		s.fallBack(ctx, refused)
	}
	_, open := s.owner.Snapshot().views[s]
	return open
}
