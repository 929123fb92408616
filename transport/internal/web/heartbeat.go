package web

import (
	"sync"
	"time"
)

const (
	// pulseSeconds is how often a quiet stream shows that it is alive. Proxies drop one that is silent for 30 or more.
	pulseSeconds = 25
	// staleSeconds outlasts an election, which should not send every client to another node.
	staleSeconds = 3
)

// pulses has the open streams in one slot for each second, so that they are served in batches and need no timers.
type pulses struct {
	start sync.Once
	mu    sync.Mutex
	slots [pulseSeconds]map[*stream]struct{}
	added int
	// ended is set once the server has stopped.
	ended bool
}

// add returns the function that removes the stream.
func (p *pulses) add(site *Site, s *stream) (remove func()) {
	p.start.Do(func() { go p.run(site) })
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		s.conn.Close()
	}
	slot := p.added % pulseSeconds
	if p.added++; p.slots[slot] == nil {
		p.slots[slot] = map[*stream]struct{}{}
	}
	p.slots[slot][s] = struct{}{}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.slots[slot], s)
	}
}

// run also gives every stream a pulse when the node loses or regains its health, since a pulse tells which.
func (p *pulses) run(site *Site) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for second, unwell := 0, 0; ; second = (second + 1) % pulseSeconds {
		select {
		case <-site.Stopping.Done():
			p.end()
			return
		case <-ticker.C:
		}
		due, wasStale := p.slots[second:second+1], unwell >= staleSeconds
		if unwell++; site.Center.Health() == nil {
			unwell = 0
		}
		if stale := unwell >= staleSeconds; stale != wasStale {
			due = p.slots[:]
		}
		p.mu.Lock()
		for _, slot := range due {
			for s := range slot {
				s.beat()
			}
		}
		p.mu.Unlock()
	}
}

func (p *pulses) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
	for _, slot := range p.slots {
		for s := range slot {
			go s.conn.Close() // over TLS that writes, and so may wait
		}
	}
}
