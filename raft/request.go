package raft

import (
	"context"
	"errors"
	"time"

	"github.com/keelson-config/keelson/core"
)

// tryAgain is the code of a request that was surely not applied, for a reason that
// usually passes, such as an election. It never leaves this package.
const tryAgain core.Code = "try_again"

var (
	errNoLeader   = core.Errorf(core.ErrUnavailable, "this node is out of touch with a leader; a majority of the cluster may be down")
	errCatchingUp = core.Errorf(core.ErrUnavailable, "this node is catching up with the leader")
	errStopping   = core.Errorf(core.ErrUnavailable, "this node is stopping")
)

func retryLater(cause error) error { return core.Errorf(tryAgain, "%v", cause) }

func outcomeUnknown(cause any) error {
	return core.Errorf(core.ErrOutcomeUnknown, "the write may or may not have been applied: %v", cause)
}

// Commit has the leader replicate a write, and returns once this node has applied it.
func (n *Node) Commit(ctx context.Context, write core.Write) (core.Result, error) {
	answer := n.askLeader(ctx, n.writeDeadlines.next(), write, n.proposals, n.forwards)
	if answer.Outcome.Err != nil {
		return core.Result{}, answer.Outcome.Err
	}
	if err := n.reach(ctx, answer.At); err != nil {
		return core.Result{}, core.Errorf(core.ErrOutcomeUnknown,
			"the write was committed at revision %d, but cannot be read here yet: %v", answer.Outcome.Revision, err)
	}
	return answer.Outcome.Result, nil
}

// Linearize returns once this node has applied all that was committed before the call.
func (n *Node) Linearize(ctx context.Context) error {
	answer := n.askLeader(ctx, n.readDeadlines.next(), core.Write{}, n.confirmations, n.remoteReads)
	switch err := answer.Outcome.Err; {
	case err == nil:
		return n.reach(ctx, answer.At)
	case err.Code == core.ErrOutcomeUnknown:
		return errNoLeader
	default:
		return err
	}
}

// askLeader queues a request for this node as leader, or for another, and repeats it while that is safe.
func (n *Node) askLeader(ctx context.Context, limit *deadline, write core.Write, asLeader, asFollower *gatherer) reply {
	for {
		current := n.reign.Load()
		var answer reply
		if _, err := n.obstacle(current); err != nil {
			answer = failedReply(retryLater(err))
		} else if current.leader == n.NodeID() {
			answer = asLeader.submit(write).await(ctx, limit)
		} else {
			answer = asFollower.submit(write).await(ctx, limit)
		}
		if answer.Outcome.Err == nil || !errors.Is(answer.Outcome.Err, tryAgain) {
			return answer
		}
		select {
		case <-current.ctx.Done():
		case <-ctx.Done():
		case <-time.After(retryPause):
		}
		if ctx.Err() != nil || limit.Err() != nil || time.Since(limit.began) > leaderWait {
			return failedReply(core.Errorf(core.ErrUnavailable, "%s", answer.Outcome.Err.Message))
		}
	}
}
