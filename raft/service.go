package raft

import (
	"context"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/raft/internal/batch"
)

// service holds the methods that other nodes may call, through net/rpc. Their names, and the field names of their
// arguments, are sent between nodes and must not change. net/rpc passes on only the text of an error, so a failure
// whose code the caller needs is sent in the answer.
//
// net/rpc accepts only types that are exported or unnamed, so this package's are aliases of unnamed structs.
type service struct{ node *Node }

type replies = struct{ Replies []batch.Reply }

// These name the methods whose names on the wire do not say what they do.
const (
	changeMembershipMethod = "Obey"
	leaderIsGoneMethod     = "Misses"
	waitAppliedMethod      = "Reach"
)

// Propose commits writes that a follower has forwarded.
func (s service) Propose(writes []core.Write, answer *replies) error {
	requests := make([]*batch.Request, len(writes))
	for i := range writes {
		requests[i] = s.node.router.proposals.Submit(writes[i])
	}
	s.collect(requests, answer)
	return nil
}

// Confirm confirms that this node leads, and returns the entry that a linearizable read must wait for.
func (s service) Confirm(_ bool, answer *replies) error {
	s.collect([]*batch.Request{s.node.router.confirmations.Submit(core.Write{})}, answer)
	return nil
}

func (s service) collect(requests []*batch.Request, answer *replies) {
	limit := s.node.router.writeDeadlines.Next()
	answer.Replies = make([]batch.Reply, len(requests))
	for i, r := range requests {
		answer.Replies[i] = r.Await(context.Background(), limit)
	}
}

// Term returns the latest term that this node knows.
func (s service) Term(_ uint64, term *uint64) error {
	*term = s.node.consensus.Load().CurrentTerm()
	return nil
}

// Committed takes the leader's notice that an entry is committed.
func (s service) Committed(notice point, _ *bool) error {
	s.node.fsm.LearnCommit(notice)
	return nil
}

// Reach waits until this node has applied a committed entry.
func (s service) Reach(committed point, _ *bool) error {
	return s.node.router.waitApplied(s.node.alive, committed)
}

// Misses reports whether this node, too, finds that its leader is gone.
func (s service) Misses(leader string, gone *bool) error {
	*gone = s.node.failover.findsGone(leader)
	return nil
}

// Status describes this node.
func (s service) Status(_ bool, status *clusterinfo.NodeStatus) error {
	*status = s.node.status.own()
	return nil
}

// Admit adds a node as a non-voter.
func (s service) Admit(id string, _ *bool) error { return s.node.membership.admit(id) }

// Promote gives a vote to a non-voter that has caught up.
func (s service) Promote(id string, _ *bool) error { return s.node.membership.promote(id) }

// Obey makes a membership change that a follower has forwarded.
func (s service) Obey(change membershipChange, answer *replies) error {
	answer.Replies = []batch.Reply{batch.Failed(s.node.membership.apply(change))}
	return nil
}

// Digest waits until this node has applied the entry, and returns its state checksum at that index.
func (s service) Digest(at point, digest *core.Digest) error {
	err := s.node.router.waitApplied(s.node.alive, at)
	*digest = s.node.fsm.DigestAt(at.Index)
	return err
}

// Check does this node's part of another member's Node.Verify.
func (s service) Check(at point, check *clusterinfo.NodeCheck) error {
	*check = s.node.verifier.checkOwn(at)
	return nil
}

// Answer answers another member's Node.Ask.
func (s service) Answer(question []byte, answer *[]byte) error {
	if respond := s.node.answer.Load(); respond != nil {
		*answer = (*respond)(question)
	}
	return nil
}
