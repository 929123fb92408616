package sdk

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/keelson-config/keelson/internal/wake"
)

// subscription is the Configuration that a Subscriber gives.
type subscription struct {
	owner    *Subscriber
	view     string
	optional bool
	// confirms is set if the program says itself what became of each version.
	confirms bool
	alive    context.Context
	stop     context.CancelFunc
	// admitted gets the result of Subscribe.
	admitted chan error
	// final is what stays readable after Close.
	final atomic.Pointer[Values]

	// The owner's lock guards the rest.
	held held
	// source is where the held values came from.
	source *record
	// verdict is what the program last said, if it confirms.
	verdict   verdict
	started   bool
	offered   bool
	hooks     []func(*Values) error
	listeners map[chan struct{}]struct{}
}

// offer takes a view's new state, or notes why not.
func (s *subscription) offer(state *record) {
	values, err := state.values, state.err
	if s.optional && errors.Is(err, ErrNotFound) {
		values, err = newValues(s.view, state.version, []byte("{}"), s.owner.logger)
	}
	if values != nil {
		if refused := runHooks(s.hooks, values); refused != nil {
			err, state.rejection = refused, refused
		} else {
			s.held.values, s.source, state.accepted = values, state, true
			s.judge(state)
		}
	} else if errors.Is(err, ErrBadContent) {
		state.rejection = err
	}
	if s.held.err, s.offered = err, true; err != nil && s.held.values != nil {
		s.owner.logger.Warn("keelson: keeping the last good values", "view", s.view, "version", s.held.values.version, "error", err)
	}
}

func runHooks(hooks []func(*Values) error, values *Values) error {
	for _, hook := range hooks {
		if err := runHook(hook, values); err != nil {
			return err
		}
	}
	return nil
}

func runHook(hook func(*Values) error, values *Values) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the hook panicked: %v", cause)
		}
		if err != nil {
			err = &rejection{values.view, values.version, err}
		}
	}()
	return hook(values)
}

// announce passes on the outcome of an offer.
func (s *subscription) announce() {
	if !s.offered {
		return
	}
	s.offered = false
	if s.held.values == nil {
		s.admit(s.held.err)
	}
	s.admit(nil)
	for listener := range s.listeners {
		wake.Up(listener)
	}
}

// admit answers Subscribe, once.
func (s *subscription) admit(err error) {
	if !s.started {
		s.started = true
		s.admitted <- err
	}
}

func (s *subscription) Close() {
	owner := s.owner
	owner.mu.Lock()
	defer owner.mu.Unlock()
	if _, open := owner.subscriptions[s]; !open {
		return
	}
	s.end()
	// A program that closes its views one by one as it exits must not take them out of its cache.
	if owner.cache == nil || s.held.values == nil || len(owner.subscriptions) == 0 {
		owner.restartFeed()
	}
	owner.publish()
}

func (s *subscription) end() {
	s.final.Store(s.held.values)
	s.admit(errClosed)
	s.stop()
	delete(s.owner.subscriptions, s)
}

func (s *subscription) in(snapshot *Snapshot) held {
	if found, open := snapshot.views[s]; open {
		return found
	}
	return held{s.final.Load(), errClosed}
}

func (s *subscription) Values() *Values { return s.in(s.owner.Snapshot()).values }

func (s *subscription) Status() Status {
	snapshot := s.owner.Snapshot()
	status := snapshot.status
	status.Err = s.in(snapshot).err
	return status
}

func (s *subscription) Validate(hook func(*Values) error) error {
	refused, err := s.addHook(hook)
	if refused.isCandidate() {
		s.fallBack(s.alive, refused, hook)
		_, err = s.addHook(hook)
	}
	return err
}

// addHook returns the record of the held values if the hook refuses them.
func (s *subscription) addHook(hook func(*Values) error) (refused *record, err error) {
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	if err = runHook(hook, s.held.values); err == nil {
		s.hooks = append(s.hooks, hook)
		return nil, nil
	}
	if s.alive.Err() != nil {
		return nil, err
	}
	if s.source.rejection = err; s.source.isCandidate() {
		s.owner.updateCache()
	}
	s.owner.report(s.view)
	return s.source, err
}
