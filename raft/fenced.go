package raft

import (
	"context"
	"slices"

	"github.com/keelson-config/keelson/raft/internal/fence"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// fencedNode is a Node as its fence sees it.
type fencedNode struct{ node *Node }

func (f fencedNode) Self() fence.Self {
	id := f.node.identity.Load()
	alone := slices.Equal(id.Founders, []string{id.Node}) && len(f.node.members()) == 1
	return fence.Self{
		ID: id.Node, Cluster: id.Cluster, Predecessors: id.Predecessors, RecoveredAt: id.RecoveredAt, State: id.State,
		FoundedAlone: alone && id.Copy == "",
	}
}

func (f fencedNode) HasQuorum() bool {
	// A leader steps down when it loses its majority, and a follower forgets a leader that is silent.
	return f.node.reign.Load().leader != ""
}

func (f fencedNode) IsVoterAt(id, address string) bool {
	listed := f.node.mesh.Book.Lookup(id).Address == address || slices.Contains(f.node.mesh.Seeds, address)
	return listed && slices.Contains(f.node.voters(), id)
}

func (f fencedNode) OtherVoters() []string {
	return slices.DeleteFunc(f.node.voters(), func(id string) bool { return id == f.node.NodeID() })
}

func (f fencedNode) Answers(id string) bool { return f.node.answers(id) }

func (f fencedNode) Greet(ctx context.Context) []mesh.Answer {
	searched := make(chan []mesh.Answer)
	go func() { searched <- f.node.mesh.Search(ctx) }()
	return append(f.node.mesh.Announce(ctx), <-searched...)
}

func (f fencedNode) Save(change func(*fence.State)) error {
	return f.node.updateIdentity(func(id *identity) { change(&id.State) })
}

func (f fencedNode) Stop(cause error) { f.node.stop(cause) }
