package raft

import "time"

// streakGap is the longest pause between entries that still makes them a streak.
const streakGap = time.Millisecond

// notices spares a streak of entries their commit notices, since each entry tells of the one before. It is for the one proposing goroutine.
type notices struct {
	announce  func(point)
	committed time.Time
	streak    bool
	delayed   *time.Timer
}

func (s *notices) proposing() {
	s.streak = time.Since(s.committed) < streakGap
	if s.delayed != nil {
		s.delayed.Stop()
	}
}

func (s *notices) after(at point) {
	if s.committed = time.Now(); s.streak {
		s.delayed = time.AfterFunc(streakGap, func() { s.announce(at) })
	} else {
		s.announce(at)
	}
}

// announceCommit tells followers at once what the library would tell them only with the next entry.
func (n *Node) announceCommit(at point) {
	for _, id := range n.others() {
		n.peer(id).notify(at)
	}
}
