package raft

import (
	"context"
	"errors"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
)

var errNotLeader = retryLater(errors.New("the leader has changed"))

// lead returns the term in which this node leads, after passing a barrier in it: only then
// are the commit index and the store known to include all that earlier leaders committed.
func (n *Node) lead() (term uint64, err error) {
	consensus := n.consensus.Load()
	term = consensus.CurrentTerm()
	if consensus.State() != hashiraft.Leader {
		return 0, errNotLeader
	}
	if n.ledTerm.Load() == term {
		return term, nil
	}
	n.barrier.Lock()
	defer n.barrier.Unlock()
	if n.ledTerm.Load() != term {
		n.fence.Check(n.alive)
		if n.alive.Err() != nil {
			return 0, errStopping
		}
		// An empty command rather than the library's barrier, so that the engine records its index.
		at, _, err := n.append(nil)
		if err != nil || at.Term != term {
			return 0, errNotLeader
		}
		n.ledTerm.Store(term)
		n.announceCommit(at)
	}
	return term, nil
}

// append replicates one entry and waits for the FSM's answer.
func (n *Node) append(entry []byte) (at point, stale bool, err error) {
	select {
	case n.appending <- struct{}{}:
		defer func() { <-n.appending }()
	case <-n.alive.Done():
		return point{}, false, errStopping
	}
	consensus := n.consensus.Load()
	n.stalls.commit.start()
	future := consensus.Apply(seal(entry, n.config.Compressor, consensus.CommitIndex()), 0)
	err = future.Error()
	n.stalls.endCommit(err == nil)
	switch {
	case errors.Is(err, hashiraft.ErrNotLeader):
		return point{}, false, errNotLeader
	case err != nil:
		return point{}, false, outcomeUnknown(err)
	}
	result := future.Response().(applyResult)
	if result.verdict == noVerdict {
		return point{}, false, outcomeUnknown(errRecovering)
	}
	return point{Index: future.Index(), Term: result.term}, result.verdict == staleEntry, nil
}

// propose commits a group of writes. One entry is in flight at a time, so that each is
// prepared against the state that it will meet.
func (n *Node) propose(group []*request) {
	for len(group) > 0 {
		n.notices.proposing()
		outcomes, at, err := n.proposeSome(writesOf(group))
		if len(outcomes) == 0 && err != nil {
			finishAll(group, failedReply(err))
			return
		}
		for i, outcome := range outcomes {
			if err != nil {
				outcome = core.Outcome{Err: core.AsError(err)}
			}
			group[i].finish(reply{outcome, at})
		}
		group = group[len(outcomes):]
		// The next entry, if one is due, tells followers of this commit for free.
		if err == nil && len(n.proposals.queue) == 0 {
			n.notices.after(at)
		}
	}
}

// proposeSome returns an outcome for each write that went into the entry, and none if they must be prepared again.
// Refusals go through the log like the rest: a deposed leader would judge them by an old state.
func (n *Node) proposeSome(writes []core.Write) ([]core.Outcome, point, error) {
	term, err := n.lead()
	if err != nil {
		return nil, point{}, err
	}
	entry, outcomes, err := n.fsm.prepare(writes)
	if err != nil {
		return nil, point{}, retryLater(err)
	}
	at, stale, err := n.append(entry)
	switch {
	case stale:
		return nil, at, nil
	case err == nil && at.Term != term:
		err = outcomeUnknown("the leader changed twice meanwhile")
	}
	return outcomes, at, err
}

// confirm answers a group of read barriers with the commit index, once a majority of voters has said,
// after they arrived, that it knows no later term. So no other leader can have committed anything.
// The library's VerifyLeader will not do: it counts non-voters, and heartbeats sent before the call.
func (n *Node) confirm(group []*request) {
	consensus := n.consensus.Load()
	term, err := n.lead()
	at := point{Index: consensus.CommitIndex(), Term: term}
	if err == nil && (!n.majorityAgrees(term) || consensus.CurrentTerm() != term) {
		err = retryLater(errNoLeader)
	}
	if err != nil {
		finishAll(group, failedReply(err))
		return
	}
	finishAll(group, reply{At: at})
}

func (n *Node) majorityAgrees(term uint64) bool {
	return n.majority(n.reign.Load().ctx, func(ctx context.Context, id string) bool {
		known, err := call[uint64](ctx, n.peer(id), "Term", term)
		return err == nil && known <= term
	})
}

// majority asks the other voters together, and returns as soon as most agree, this node among them.
func (n *Node) majority(ctx context.Context, agrees func(ctx context.Context, id string) bool) bool {
	voters := n.voters()
	if len(voters) == 1 {
		return voters[0] == n.NodeID()
	}
	ctx, cancel := context.WithTimeout(ctx, n.config.ElectionTimeout)
	defer cancel()
	answers := make(chan bool, len(voters))
	for _, id := range voters {
		if id == n.NodeID() {
			answers <- true
		} else {
			go func() { answers <- agrees(ctx, id) }()
		}
	}
	agreed := 0
	for range voters {
		if <-answers {
			agreed++
		}
		if agreed > len(voters)/2 {
			return true
		}
	}
	return false
}
