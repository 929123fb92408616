package sdk

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"strings"
)

// listener gets the state that it last saw and the present one. It calls the user's code only through safely, which
// recovers from a panic and does nothing once the listener has been stopped.
type listener func(old, now visibleValues, safely func(call func()))

// listen runs a listener on a goroutine of its own, after each change.
func (s *subscription) listen(handle listener) (stop func()) {
	ctx, cancel := context.WithCancel(s.alive)
	changed := make(chan struct{}, 1)
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	s.listeners[changed] = struct{}{}
	safely := func(call func()) {
		defer func() {
			if cause := recover(); cause != nil {
				s.owner.logger.Error("keelson: a listener panicked",
					"view", s.view, "panic", cause, "stack", string(debug.Stack()))
			}
		}()
		if ctx.Err() == nil {
			call()
		}
	}
	go func(old visibleValues) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
			now := s.in(s.owner.Snapshot())
			handle(old, now, safely)
			old = now
		}
	}(s.visible)
	return func() {
		cancel()
		s.owner.mu.Lock()
		defer s.owner.mu.Unlock()
		delete(s.listeners, changed)
	}
}

func (s *subscription) OnChange(listener func(Event)) (stop func()) {
	return s.listen(func(old, now visibleValues, safely func(func())) {
		if !old.values.same(now.values) {
			safely(func() { listener(Event{old.values, now.values}) })
		}
	})
}

func (s *subscription) OnKey(key string, listener func(KeyChange)) (stop func()) {
	return s.listen(func(old, now visibleValues, safely func(func())) {
		for _, change := range (Event{old.values, now.values}).changesUnder(key) {
			safely(func() { listener(change) })
		}
	})
}

func (s *subscription) OnError(listener func(error)) (stop func()) {
	return s.listen(func(_, now visibleValues, safely func(func())) {
		if now.err != nil {
			safely(func() { listener(now.err) })
		}
	})
}

// Changes lists the flat keys that were added, changed or removed, sorted.
func (e Event) Changes() []KeyChange { return e.changesUnder("") }

func (e Event) changesUnder(parent string) (changes []KeyChange) {
	for key, old := range e.Old.entries {
		if !old.is(isText) || !within(key, parent) {
			continue
		}
		if text, found := e.New.Lookup(key); !found {
			changes = append(changes, KeyChange{Key: key, Change: "removed", Old: old.text})
		} else if text != old.text {
			changes = append(changes, KeyChange{Key: key, Change: "changed", Old: old.text, New: text})
		}
	}
	for key, now := range e.New.entries {
		if !now.is(isText) || !within(key, parent) {
			continue
		}
		if _, found := e.Old.Lookup(key); !found {
			changes = append(changes, KeyChange{Key: key, Change: "added", New: now.text})
		}
	}
	slices.SortFunc(changes, func(a, b KeyChange) int { return cmp.Compare(a.Key, b.Key) })
	return changes
}

// within reports whether a flat key is parent or lies under it. Every key is within "".
func within(key, parent string) bool {
	rest, found := strings.CutPrefix(key, parent)
	return found && (parent == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}
