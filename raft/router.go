package raft

import (
	"context"
	"errors"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/batch"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/mesh"
	"github.com/keelson-config/keelson/raft/internal/peer"
)

// tryAgain is the error code of a request that was certainly not applied, for a reason that usually passes, such as
// an election. It is never returned to callers outside this package.
const tryAgain core.Code = "try_again"

var (
	errNoLeader = core.Errorf(core.ErrUnavailable,
		"this node is out of touch with a leader; a majority of the cluster may be down")
	errCatchingUp = core.Errorf(core.ErrUnavailable, "this node is catching up with the leader")
	errStopping   = core.Errorf(core.ErrUnavailable, "this node is stopping")
)

func retryLater(cause error) error { return core.Errorf(tryAgain, "%v", cause) }

// maxWaitingReads is how many linearizable reads may wait for the next confirmation of leadership.
const maxWaitingReads = 16384

// router takes writes and linearizable reads to the leader, which may be this node or another,
// and waits until this node has applied the result.
type router struct {
	alive  context.Context
	self   string
	epochs *epochs
	health *health
	fsm    *fsm.FSM
	peers  *peer.Pool

	// Writes wait in proposals while this node leads, and in forwards while another does.
	proposals, forwards *batch.Queue
	// Reads wait in confirmations while this node leads, and in remoteReads while another does.
	confirmations, remoteReads    *batch.Queue
	writeDeadlines, readDeadlines *batch.Deadlines
}

func (r *router) queuedWrites() int { return r.proposals.Len() + r.forwards.Len() }

// commit has the leader replicate a write, and returns once this node has applied it.
func (r *router) commit(ctx context.Context, write core.Write) (core.Result, error) {
	answer := r.askLeader(ctx, r.writeDeadlines.Next(), write, r.proposals, r.forwards)
	if answer.Outcome.Err != nil {
		return core.Result{}, answer.Outcome.Err
	}
	if err := r.waitApplied(ctx, answer.At); err != nil {
		return core.Result{}, core.Errorf(core.ErrOutcomeUnknown,
			"the write was committed at revision %d, but cannot be read here yet: %v", answer.Outcome.Revision, err)
	}
	return answer.Outcome.Result, nil
}

// linearize returns once this node has applied all that was committed before the call.
func (r *router) linearize(ctx context.Context) error {
	answer := r.askLeader(ctx, r.readDeadlines.Next(), core.Write{}, r.confirmations, r.remoteReads)
	switch err := answer.Outcome.Err; {
	case err == nil:
		return r.waitApplied(ctx, answer.At)
	case err.Code == core.ErrOutcomeUnknown:
		return errNoLeader
	default:
		return err
	}
}

// askLeader puts a request in the queue that fits this node's role, and waits for the reply. For up to leaderWait, it
// repeats a request that fails with tryAgain.
func (r *router) askLeader(ctx context.Context, limit *batch.Deadline, write core.Write,
	asLeader, asFollower *batch.Queue,
) batch.Reply {
	for {
		current := r.epochs.current()
		var answer batch.Reply
		if _, err := r.health.unavailable(current); err != nil {
			answer = batch.Failed(retryLater(err))
		} else if current.leader == r.self {
			answer = asLeader.Submit(write).Await(ctx, limit)
		} else {
			answer = asFollower.Submit(write).Await(ctx, limit)
		}
		if answer.Outcome.Err == nil || !errors.Is(answer.Outcome.Err, tryAgain) {
			return answer
		}
		select {
		case <-current.ctx.Done():
		case <-ctx.Done():
		case <-time.After(retryPause):
		}
		if ctx.Err() != nil || limit.Err() != nil || time.Since(limit.Began) > leaderWait {
			return batch.Failed(core.Errorf(core.ErrUnavailable, "%s", answer.Outcome.Err.Message))
		}
	}
}

// waitApplied waits until readers of this node's store can see a committed entry.
func (r *router) waitApplied(ctx context.Context, committed point) error {
	if r.fsm.AppliedIndex() >= committed.Index {
		return nil
	}
	r.fsm.LearnCommit(committed)
	ctx, cancel := context.WithTimeout(ctx, leaderWait)
	defer cancel()
	for {
		advanced := r.fsm.NextAdvance(committed.Index)
		if advanced == nil {
			return nil
		}
		select {
		case <-advanced:
		case <-r.alive.Done():
			return errStopping
		case <-ctx.Done():
			if err := r.health.storageFault(); err != nil {
				return err
			}
			return errCatchingUp
		}
	}
}

// forward sends a group of writes to the leader.
func (r *router) forward(group []*batch.Request) {
	answer, err := r.askRemoteLeader("Propose", batch.Writes(group))
	if isUnreachable(err) {
		batch.FinishAll(group, batch.Failed(retryLater(err)))
		return
	}
	if err != nil || len(answer.Replies) != len(group) {
		batch.FinishAll(group, batch.Failed(batch.OutcomeUnknown("the leader did not answer")))
		return
	}
	for i, request := range group {
		request.Finish(answer.Replies[i])
	}
}

// readRemotely asks the leader for its commit index, once for a whole group of linearizable reads.
func (r *router) readRemotely(group []*batch.Request) {
	answer, err := r.askRemoteLeader("Confirm", true)
	if err != nil || len(answer.Replies) != 1 {
		batch.FinishAll(group, batch.Failed(retryLater(errNoLeader)))
		return
	}
	batch.FinishAll(group, answer.Replies[0])
}

// askRemoteLeader calls a method of the leader. It gives up shortly after this node stops believing in that leader.
func (r *router) askRemoteLeader(method string, question any) (replies, error) {
	current := r.epochs.current()
	if current.leader == "" || current.leader == r.self {
		return replies{}, &mesh.UnreachableError{ID: "that led", Cause: errNotLeader}
	}
	ctx, cancel := context.WithTimeout(current.graceCtx, writeTimeout)
	defer cancel()
	return peer.Call[replies](ctx, r.peers, current.leader, method, question)
}
