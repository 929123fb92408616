package raft

import (
	"context"
	"slices"

	"github.com/keelson-config/keelson/raft/internal/fence"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// fencedNode adapts a Node to the interface that package fence needs.
type fencedNode struct{ node *Node }

func (f fencedNode) Self() fence.Self {
	id := f.node.identity.Load()
	alone := slices.Equal(id.Founders, []string{id.Node}) && len(f.node.consensus.members()) == 1
	return fence.Self{
		ID: id.Node, Cluster: id.Cluster, Predecessors: id.Predecessors, RecoveredAt: id.RecoveredAt, State: id.State,
		FoundedAlone: alone && id.Copy == "",
	}
}

func (f fencedNode) HasQuorum() bool {
	// A leader steps down when it loses its majority, and a follower forgets a leader that is silent.
	return f.node.epochs.leader() != ""
}

func (f fencedNode) IsVoterAt(id, address string) bool {
	listed := f.node.mesh.Contacts.Lookup(id).Address == address || slices.Contains(f.node.mesh.Seeds, address)
	return listed && slices.Contains(f.node.consensus.voters(), id)
}

func (f fencedNode) OtherVoters() []string {
	return f.node.consensus.otherVoters()
}

func (f fencedNode) Answers(id string) bool { return f.node.peers.Answers(id) }

func (f fencedNode) ProbeAll(ctx context.Context) []mesh.ProbeResult {
	searched := make(chan []mesh.ProbeResult)
	go func() { searched <- f.node.mesh.Search(ctx) }()
	return append(f.node.mesh.Announce(ctx), <-searched...)
}

func (f fencedNode) Save(change func(*fence.State)) error {
	return f.node.identity.update(func(id *identity) { change(&id.State) })
}

func (f fencedNode) Stop(cause error) { f.node.stop(cause) }
