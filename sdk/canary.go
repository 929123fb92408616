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

// reasonOf leaves out what a report says anyway.
func reasonOf(err error) string {
	if refused, byHook := errors.AsType[*rejection](err); byHook {
		err = refused.cause
	}
	return err.Error()
}

// report tells the cluster, if there is one, what became of a view's current state.
func (s *Subscriber) report(view string) {
	if s.remote != nil && !s.remote.config.Stable {
		s.remote.reporter.note(view, s.records[view])
	}
}

// fallBack gives the stable values to a subscription that has rejected a candidate and has no earlier ones,
// so that a rollout cannot keep a canary from starting. They must pass its hooks, and the further ones.
func (s *subscription) fallBack(ctx context.Context, candidate *record, further ...func(*Values) error) {
	owner := s.owner
	if owner.remote == nil {
		return
	}
	update, err := owner.remote.Changes(ctx, selectionOf(s.view), stable)
	if err != nil || len(update.Changes) != 1 {
		return
	}
	state := viewState(update.Changes[0])
	// The rejection may have ended the rollout already. The stream will bring that version, and none may fall.
	state.Version = min(state.Version, candidate.version)
	fallback := owner.newRecord(state)

	owner.mu.Lock()
	defer owner.mu.Unlock()
	overtaken := s.source != nil && s.source != candidate
	if overtaken || s.alive.Err() != nil || fallback.values == nil || runHooks(further, fallback.values) != nil {
		return
	}
	fallback.err = candidate.rejection
	if s.offer(fallback); s.source == fallback {
		candidate.fallback = fallback.values
		owner.updateCache()
	}
	owner.publish()
}

// startOnStable reports whether a subscription whose first state was an error has values after all.
func (s *subscription) startOnStable(ctx context.Context) bool {
	s.owner.mu.Lock()
	refused := s.owner.records[s.view]
	wanted := s.source == nil && refused.isCandidate() && refused.rejection != nil
	s.owner.mu.Unlock()
	if wanted {
		s.fallBack(ctx, refused)
	}
	_, open := s.owner.Snapshot().views[s]
	return open
}
