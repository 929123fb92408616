package raft

import (
	"context"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

// service is what other nodes may call, through net/rpc. A failure that a caller
// must tell from others travels in the answer, with its code.
//
// net/rpc takes only types that are exported or have no name, so those of this package are aliases.
type service struct{ node *Node }

type replies = struct{ Replies []reply }

const serviceName = "Node"

// Propose commits writes that a follower took.
func (s service) Propose(writes []core.Write, answer *replies) error {
	requests := make([]*request, len(writes))
	for i := range writes {
		requests[i] = s.node.proposals.submit(writes[i])
	}
	s.collect(requests, answer)
	return nil
}

// Confirm returns an entry that a linearizable read must wait for.
func (s service) Confirm(_ bool, answer *replies) error {
	s.collect([]*request{s.node.confirmations.submit(core.Write{})}, answer)
	return nil
}

func (s service) collect(requests []*request, answer *replies) {
	limit := s.node.writeDeadlines.next()
	answer.Replies = make([]reply, len(requests))
	for i, r := range requests {
		answer.Replies[i] = r.await(context.Background(), limit)
	}
}

// Term returns the latest term that this node knows.
func (s service) Term(_ uint64, term *uint64) error {
	*term = s.node.consensus.Load().CurrentTerm()
	return nil
}

// Committed takes a commit notice.
func (s service) Committed(notice point, _ *bool) error {
	s.node.learnCommit(notice)
	return nil
}

// Status describes this node.
func (s service) Status(_ bool, status *clusterinfo.NodeStatus) error {
	*status = s.node.ownStatus()
	return nil
}

// Admit adds a node as a non-voter.
func (s service) Admit(id string, _ *bool) error { return s.node.admit(id) }

// Promote gives a vote to a non-voter that has caught up.
func (s service) Promote(id string, _ *bool) error { return s.node.promote(id) }
