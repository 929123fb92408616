package raft

import (
	"time"
)

// burstGap is the longest pause between two entries that still counts as a burst.
const burstGap = time.Millisecond

// notices decides when to send a commit notice. In a burst each entry tells followers that the one before it is
// committed, so the notice is delayed, and dropped if another entry follows. Only the proposing goroutine uses it.
type notices struct {
	announce   func(point)
	lastCommit time.Time
	inBurst    bool
	delayed    *time.Timer
}

// proposing is called before each entry is proposed.
func (s *notices) proposing() {
	s.inBurst = time.Since(s.lastCommit) < burstGap
	if s.delayed != nil {
		s.delayed.Stop()
	}
}

// after is called when an entry is committed and no other is waiting.
func (s *notices) after(at point) {
	s.lastCommit = time.Now()
	if s.inBurst {
		s.delayed = time.AfterFunc(burstGap, func() { s.announce(at) })
	} else {
		s.announce(at)
	}
}
