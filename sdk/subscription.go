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
	// confirms is set if the program itself confirms each version; see Confirmed.
	confirms bool
	alive    context.Context
	stop     context.CancelFunc
	// ready gets the result that Subscribe returns.
	ready chan error
	// final is what stays readable after Close.
	final atomic.Pointer[Values]

	// The owner's lock guards the rest.
	visible visibleValues
	// source is the received view that the visible values came from.
	source *receivedView
	// confirmation is the program's last one, if it confirms.
	confirmation confirmation
	started      bool
	offered      bool
	hooks        []func(*Values) error
	listeners    map[chan struct{}]struct{}
}

// offer makes a view's new state visible if it passes the hooks, and otherwise records the error.
func (s *subscription) offer(state *receivedView) {
	values, err := state.values, state.err
	if s.optional && errors.Is(err, ErrNotFound) {
		values, err = newValues(s.view, state.version, []byte("{}"), s.owner.logger)
	}
	if values != nil {
		if refused := runHooks(s.hooks, values); refused != nil {
			err, state.rejection = refused, refused
		} else {
			s.visible.values, s.source, state.accepted = values, state, true
			s.applyConfirmation(state)
		}
	} else if errors.Is(err, ErrBadContent) {
		state.rejection = err
	}
	s.visible.err, s.offered = err, true
	if err != nil && s.visible.values != nil {
		s.owner.logger.Warn("keelson: keeping the last good values",
			"view", s.view, "version", s.visible.values.version, "error", err)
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

// notify wakes Subscribe and the listeners, if there has been an offer since the last call.
func (s *subscription) notify() {
	if !s.offered {
		return
	}
	s.offered = false
	if s.visible.values == nil {
		s.finishSubscribe(s.visible.err)
	} else {
		s.finishSubscribe(nil)
	}
	for listener := range s.listeners {
		wake.Up(listener)
	}
}

// finishSubscribe gives Subscribe its result. Only the first call has an effect.
func (s *subscription) finishSubscribe(err error) {
	if !s.started {
		s.started = true
		s.ready <- err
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
	if owner.cache == nil || s.visible.values == nil || len(owner.subscriptions) == 0 {
		owner.restartFeed()
	}
	owner.storeSnapshot()
}

func (s *subscription) end() {
	s.final.Store(s.visible.values)
	s.finishSubscribe(errClosed)
	s.stop()
	delete(s.owner.subscriptions, s)
}

func (s *subscription) in(snapshot *Snapshot) visibleValues {
	if found, open := snapshot.views[s]; open {
		return found
	}
	return visibleValues{s.final.Load(), errClosed}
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

// addHook adds a hook if it accepts the visible values. Otherwise it returns the received view that those came from.
func (s *subscription) addHook(hook func(*Values) error) (refused *receivedView, err error) {
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	if err = runHook(hook, s.visible.values); err == nil {
		s.hooks = append(s.hooks, hook)
		return nil, nil
	}
	if s.alive.Err() != nil {
		return nil, err
	}
	s.source.rejection = err
	if s.source.isCandidate() {
		s.owner.updateCache()
	}
	s.owner.report(s.view)
	return s.source, err
}
