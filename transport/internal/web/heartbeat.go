package web

import (
	"sync"
	"time"
)

const (
	// heartbeatSeconds is how often an idle stream shows that it is alive. Proxies drop a connection that is silent
	// for 30 seconds or more.
	heartbeatSeconds = 25
	// staleSeconds is how long the node must be unhealthy before its streams are told. It is longer than an election,
	// which should not send every client to another node.
	staleSeconds = 3
)

// heartbeats spreads the open streams over one slot for each second, so that they get their heartbeats in batches and
// need no timers.
type heartbeats struct {
	start sync.Once
	mu    sync.Mutex
	slots [heartbeatSeconds]map[*stream]struct{}
	added int
	// ended is set once the server has stopped.
	ended bool
}

// add returns the function that removes the stream.
func (h *heartbeats) add(site *Site, s *stream) (remove func()) {
	h.start.Do(func() { go h.run(site) })
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended {
		s.conn.Close()
	}
	slot := h.added % heartbeatSeconds
	h.added++
	if h.slots[slot] == nil {
		h.slots[slot] = map[*stream]struct{}{}
	}
	h.slots[slot][s] = struct{}{}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.slots[slot], s)
	}
}

// run sends one slot's heartbeats each second. It sends all of them when the node loses or regains its health, because
// a heartbeat also says whether the node is healthy.
func (h *heartbeats) run(site *Site) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for second, unhealthyFor := 0, 0; ; second = (second + 1) % heartbeatSeconds {
		select {
		case <-site.Stopping.Done():
			h.end()
			return
		case <-ticker.C:
		}
		due, wasStale := h.slots[second:second+1], unhealthyFor >= staleSeconds
		unhealthyFor++
		if site.Center.Health() == nil {
			unhealthyFor = 0
		}
		if stale := unhealthyFor >= staleSeconds; stale != wasStale {
			due = h.slots[:]
		}
		h.mu.Lock()
		for _, slot := range due {
			for s := range slot {
				s.beat()
			}
		}
		h.mu.Unlock()
	}
}

func (h *heartbeats) end() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended = true
	for _, slot := range h.slots {
		for s := range slot {
			go s.conn.Close() // over TLS that writes, and so may wait
		}
	}
}
