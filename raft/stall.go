package raft

import (
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// stopwatch times one operation after another. Any goroutine may read it.
type stopwatch struct{ started atomic.Int64 }

// processStart lets a stopwatch keep the monotonic clock in an integer.
var processStart = time.Now()

func (s *stopwatch) start() { s.started.Store(int64(time.Since(processStart)) + 1) }

func (s *stopwatch) stop() { s.started.Store(0) }

// elapsed is 0 between operations.
func (s *stopwatch) elapsed() time.Duration {
	if started := s.started.Load(); started != 0 {
		return time.Since(processStart) - time.Duration(started)
	}
	return 0
}

// stallWatch notices a disk, an engine or a commit that neither ends nor fails.
// Raft cannot: a leader's heartbeats go on whatever else is stuck, so nobody would replace it.
type stallWatch struct {
	// limit is how long an operation may take before it counts as stalled.
	limit             time.Duration
	disk, commit      stopwatch
	timedOutCommits   atomic.Int32
	stalledOnThisNode atomic.Pointer[error]
}

// leastStallLimit leaves room for the largest entry on a slow disk, however short the election time-out.
const leastStallLimit = 4 * time.Second

func stallLimit(electionTimeout time.Duration) time.Duration {
	return max(leastStallLimit, 4*electionTimeout)
}

// commitLimit doubles with each commit that has passed it, or no leader of a very slow cluster would last through one.
func (w *stallWatch) commitLimit() time.Duration { return w.limit << min(w.timedOutCommits.Load(), 4) }

func (w *stallWatch) endCommit(succeeded bool) {
	switch took := w.commit.elapsed(); {
	case took > w.commitLimit():
		w.timedOutCommits.Add(1)
	case succeeded && took < w.limit:
		w.timedOutCommits.Store(0)
	}
	w.commit.stop()
}

// check reports whether a leader should give way.
func (w *stallWatch) check(engine *stopwatch) (giveWay bool) {
	var stalled *error
	switch {
	case w.disk.elapsed() > w.limit:
		stalled = new(core.Errorf(core.ErrUnavailable, "this node's disk is stalled: a write to its Raft log has taken over %v", w.limit))
	case engine.elapsed() > w.limit:
		stalled = new(core.Errorf(core.ErrUnavailable, "this node's storage engine is stalled: a call has taken over %v", w.limit))
	}
	w.stalledOnThisNode.Store(stalled)
	return max(w.disk.elapsed(), engine.elapsed(), w.commit.elapsed()) > w.commitLimit()
}

// watchForStalls makes a leader that cannot commit fall silent for the rest of its term, so that the others elect.
// That works even while the library's main loop is stuck, which a transfer would not.
func (n *Node) watchForStalls() {
	consensus := n.consensus.Load()
	for mesh.Pause(n.alive, n.stalls.limit/16) {
		term := consensus.CurrentTerm()
		giveWay := n.stalls.check(&n.fsm.busy) && consensus.State() == hashiraft.Leader && len(n.voters()) > 1
		if giveWay && n.transport.silencedTerm.Swap(term) != term {
			n.logger.Error("this leader cannot commit, and gives way to another", "term", term, "waited", n.stalls.commitLimit())
		}
	}
}
