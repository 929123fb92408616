package raft

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/batch"
	"github.com/keelson-config/keelson/raft/internal/fence"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/peer"
	"github.com/keelson-config/keelson/raft/internal/stall"
)

var errNotLeader = retryLater(errors.New("the leader has changed"))

// leader does the work of this node while it leads: it commits writes, and confirms reads.
type leader struct {
	alive       context.Context
	compression fsm.Compression
	consensus   *consensus
	epochs      *epochs
	fsm         *fsm.FSM
	fence       *fence.Fence
	peers       *peer.Pool
	stalls      *stall.Detector
	// proposals is the queue whose groups propose is given.
	proposals *batch.Queue
	// appendLock is held while an entry is in flight, and during a transfer of leadership.
	// It is a channel so that a caller can give up waiting for it.
	appendLock chan struct{}

	// readyTerm is the last term in which this node, as leader, committed its first entry. It is set under readyMu.
	readyTerm atomic.Uint64
	readyMu   sync.Mutex
	notices   notices
}

// ensureLeading returns the term in which this node leads, or errNotLeader. The first call in a term commits an empty
// entry. Only after that are the commit index and the store known to include all that earlier leaders committed.
func (l *leader) ensureLeading() (term uint64, err error) {
	consensus := l.consensus.Load()
	term = consensus.CurrentTerm()
	if consensus.State() != hashiraft.Leader {
		return 0, errNotLeader
	}
	if l.readyTerm.Load() == term {
		return term, nil
	}
	l.readyMu.Lock()
	defer l.readyMu.Unlock()
	if l.readyTerm.Load() != term {
		l.fence.Check(l.alive)
		if l.alive.Err() != nil {
			return 0, errStopping
		}
		// This is an empty command rather than the library's Barrier, so that the engine records its index.
		at, _, err := l.append(nil)
		if err != nil || at.Term != term {
			return 0, errNotLeader
		}
		l.readyTerm.Store(term)
		l.announceCommit(at)
	}
	return term, nil
}

// append replicates one entry, and waits until the FSM has applied it. stale means that the entry changed nothing,
// because it was prepared against an older state.
func (l *leader) append(entry []byte) (at point, stale bool, err error) {
	select {
	case l.appendLock <- struct{}{}:
		defer func() { <-l.appendLock }()
	case <-l.alive.Done():
		return point{}, false, errStopping
	}
	consensus := l.consensus.Load()
	l.stalls.StartCommit()
	future := consensus.Apply(fsm.Encode(entry, l.compression, consensus.CommitIndex()), 0)
	err = future.Error()
	l.stalls.EndCommit(err == nil)
	switch {
	case errors.Is(err, hashiraft.ErrNotLeader):
		return point{}, false, errNotLeader
	case err != nil:
		return point{}, false, batch.OutcomeUnknown(err)
	}
	result := future.Response().(fsm.Result)
	if result.Outcome == fsm.Unknown {
		return point{}, false, batch.OutcomeUnknown(fsm.ErrRecovering)
	}
	return point{Index: future.Index(), Term: result.Term}, result.Outcome == fsm.Stale, nil
}

// propose commits a group of writes. The word is Raft's, and has nothing to do with proposals for review.
// Only one entry is in flight at a time, so that each is prepared against the state to which it will be applied.
func (l *leader) propose(group []*batch.Request) {
	for len(group) > 0 {
		l.notices.proposing()
		outcomes, at, err := l.proposeSome(batch.Writes(group))
		if len(outcomes) == 0 && err != nil {
			batch.FinishAll(group, batch.Failed(err))
			return
		}
		for i, outcome := range outcomes {
			if err != nil {
				outcome = core.Outcome{Err: core.AsError(err)}
			}
			group[i].Finish(batch.Reply{Outcome: outcome, At: at})
		}
		group = group[len(outcomes):]
		// If more writes are waiting, their entry will tell followers of this commit, and no notice is needed.
		if err == nil && l.proposals.Len() == 0 {
			l.notices.after(at)
		}
	}
}

// proposeSome commits as many of the writes as go into one entry, and returns an outcome for each of those. It
// returns none if the writes must be prepared again. Even a write that is refused waits for the entry to commit,
// because a deposed leader would have judged it by an old state.
func (l *leader) proposeSome(writes []core.Write) ([]core.Outcome, point, error) {
	term, err := l.ensureLeading()
	if err != nil {
		return nil, point{}, err
	}
	entry, outcomes, err := l.fsm.Prepare(writes)
	if err != nil {
		return nil, point{}, retryLater(err)
	}
	at, stale, err := l.append(entry)
	switch {
	case stale:
		return nil, at, nil
	case err == nil && at.Term != term:
		// This node lost and regained the leadership between preparing the entry and appending it.
		err = batch.OutcomeUnknown("the leader changed twice meanwhile")
	}
	return outcomes, at, err
}

// confirm answers a group of linearizable reads with the commit index. It first asks the voters for their terms. If a
// majority, asked after the reads arrived, knows no later term, no other leader can have committed anything. The
// library's VerifyLeader is not enough: it counts non-voters, and heartbeats that were sent before the call.
func (l *leader) confirm(group []*batch.Request) {
	consensus := l.consensus.Load()
	term, err := l.ensureLeading()
	at := point{Index: consensus.CommitIndex(), Term: term}
	if err == nil && (!l.majorityAgrees(term) || consensus.CurrentTerm() != term) {
		err = retryLater(errNoLeader)
	}
	if err != nil {
		batch.FinishAll(group, batch.Failed(err))
		return
	}
	batch.FinishAll(group, batch.Reply{At: at})
}

func (l *leader) majorityAgrees(term uint64) bool {
	return l.consensus.majority(l.epochs.current().ctx, func(ctx context.Context, id string) bool {
		known, err := peer.Call[uint64](ctx, l.peers, id, "Term", term)
		return err == nil && known <= term
	})
}

// announceCommit sends followers a commit notice. The library would tell them of the commit only with the next entry.
func (l *leader) announceCommit(at point) {
	for _, id := range l.consensus.others() {
		l.peers.NotifyCommit(id, at)
	}
}
