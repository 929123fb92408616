package core

import (
	"context"
	"log/slog"
	"sync"

	"github.com/keelson-config/keelson/core/format"
)

// ConfigEvent is one change to a document.
type ConfigEvent struct {
	// Old and New are tombstones when the document was created and deleted.
	Old, New *Document
	// Changes are the keys that were added, changed or removed, with their old and new
	// values. There are none if only comments or layout changed, or the format has no keys.
	Changes []format.Change
}

// These bound the versions held for a slow listener.
const (
	listenerBacklog      = 1024
	listenerBacklogBytes = 64 << 20
)

// listener queues the new versions of one document, and calls a function with each on its own goroutine.
type listener struct {
	call   func(ConfigEvent)
	logger *slog.Logger
	stop   context.CancelFunc

	mu      sync.Mutex
	pending []*Document
	bytes   int
}

func (m *manager) AddConfigListener(id DocID, call func(ConfigEvent)) *Subscription {
	alive, stop := context.WithCancel(context.Background())
	added := &listener{call: call, logger: m.logger, stop: stop}
	subscription := m.hub.add([]DocID{id}, added)
	go added.run(alive, subscription.C, m.document(id))
	return subscription
}

func (m *manager) RemoveConfigListener(subscription *Subscription) { subscription.Close() }

// enqueue never waits. If the backlog is full, the new version replaces the last one in it.
func (l *listener) enqueue(doc *Document) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.pending) == listenerBacklog || l.bytes > listenerBacklogBytes {
		l.pending[len(l.pending)-1] = doc
		return
	}
	l.pending, l.bytes = append(l.pending, doc), l.bytes+len(doc.Text)
}

func (l *listener) take() []*Document {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.pending
	l.pending, l.bytes = nil, 0
	return taken
}

func (l *listener) run(alive context.Context, signal <-chan struct{}, last *Document) {
	for {
		select {
		case <-alive.Done():
			return
		case <-signal:
		}
		for _, doc := range l.take() {
			if doc.ID == last.ID && doc.Version > last.Version && alive.Err() == nil {
				l.deliver(last, doc)
				last = doc
			}
		}
	}
}

func (l *listener) deliver(old, doc *Document) {
	defer func() {
		if cause := recover(); cause != nil {
			l.logger.Error("a configuration listener panicked", "document", doc.ID.String(), "panic", cause)
		}
	}()
	changes, err := diffKeys(old, doc)
	if err != nil {
		l.logger.Error("a listener gets no key changes, because a version does not parse", "error", err)
	}
	l.call(ConfigEvent{Old: old, New: doc, Changes: changes})
}

// diffKeys returns the keys that differ between two documents, as Get reads them.
func diffKeys(old, doc *Document) ([]format.Change, error) {
	before, err := old.Parse()
	if err != nil {
		return nil, err
	}
	after, err := doc.Parse()
	if err != nil {
		return nil, err
	}
	return format.Diff(before, after), nil
}
