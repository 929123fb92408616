package core

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/internal/wake"
)

// Subscription signals changes to some documents, until it is closed.
type Subscription struct {
	// C holds at most one signal, however many changes it stands for.
	C <-chan struct{}

	signal    chan struct{}
	hub       *hub
	selectors []DocID
	// listener is nil for a plain subscription.
	listener *listener
	onWake   atomic.Pointer[func()]
}

// OnWake sets a function to call from now on, instead of sending a signal on C. It is called while a
// write is being applied, so it must not block or call the manager.
func (s *Subscription) OnWake(call func()) { s.onWake.Store(&call) }

// Close ends the subscription. It may be called more than once.
func (s *Subscription) Close() {
	s.hub.remove(s)
	if s.listener != nil {
		s.listener.stop()
	}
}

func (s *Subscription) notify(doc *Document) {
	if s.listener != nil {
		s.listener.enqueue(doc)
	}
	s.wake()
}

func (s *Subscription) wake() {
	if instead := s.onWake.Load(); instead != nil {
		(*instead)()
		return
	}
	wake.Up(s.signal)
}

// hub indexes subscriptions by selector, so that a change touches only its own subscribers.
type hub struct {
	mu         sync.RWMutex
	bySelector map[DocID]map[*Subscription]struct{}
	closed     bool
}

func (m *manager) Subscribe(selectors []DocID) *Subscription { return m.hub.add(selectors, nil) }

func (h *hub) add(selectors []DocID, l *listener) *Subscription {
	woken := make(chan struct{}, 1)
	added := &Subscription{C: woken, signal: woken, hub: h, selectors: slices.Clone(selectors), listener: l}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed && l != nil {
		l.stop()
	}
	if h.bySelector == nil {
		h.bySelector = map[DocID]map[*Subscription]struct{}{}
	}
	for _, selector := range selectors {
		if h.bySelector[selector] == nil {
			h.bySelector[selector] = map[*Subscription]struct{}{}
		}
		h.bySelector[selector][added] = struct{}{}
	}
	return added
}

func (h *hub) remove(gone *Subscription) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, selector := range gone.selectors {
		delete(h.bySelector[selector], gone)
		if len(h.bySelector[selector]) == 0 {
			delete(h.bySelector, selector)
		}
	}
}

func (h *hub) announce(changed []*Document) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if len(h.bySelector) == 0 {
		return
	}
	for _, doc := range changed {
		for subscription := range h.bySelector[doc.ID] {
			subscription.notify(doc)
		}
		for subscription := range h.bySelector[DocID{doc.ID.Namespace, AnyDataID}] {
			subscription.notify(doc)
		}
	}
}

// announceAll announces every difference between two states, after one has replaced the other.
func (h *hub) announceAll(before, after *state) {
	var changed []*Document
	after.eachSlot(func(s *slot) {
		if s.doc.Version > before.head.Revision {
			changed = append(changed, s.doc)
		}
	})
	// A document may have been deleted, and its tombstone forgotten, in between.
	before.live.Ascend(func(id DocID) bool {
		if after.slot(id) == nil {
			changed = append(changed, after.document(id))
		}
		return true
	})
	h.announce(changed)
	for _, either := range []*state{before, after} {
		for kind := range either.records {
			h.announceRecords(kind)
		}
	}
}

// RecordSelector selects every record of a kind, for Subscribe.
func RecordSelector(kind string) DocID { return DocID{storefmt.RecordBucket, kind} }

func (h *hub) announceRecords(kind string) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for subscription := range h.bySelector[RecordSelector(kind)] {
		subscription.wake()
	}
}

func (h *hub) closeAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, subscriptions := range h.bySelector {
		for subscription := range subscriptions {
			if subscription.listener != nil {
				subscription.listener.stop()
			}
		}
	}
	h.bySelector, h.closed = nil, true
}
