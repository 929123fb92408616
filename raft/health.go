package raft

import (
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

// Health returns nil when this node is caught up and in touch with a leader, and otherwise the reason.
func (n *Node) Health() error {
	_, reason := n.health()
	return reason
}

func (n *Node) health() (clusterinfo.NodeState, error) {
	current := n.reign.Load()
	if state, reason := n.obstacle(current); reason != nil {
		return state, reason
	}
	if state, reason := n.diskFault(); reason != nil {
		return state, reason
	}
	if reason := n.diverged.Load(); reason != nil {
		return clusterinfo.NodeDiverged, *reason
	}
	if n.synced.Load() != current || n.identity.Load().Joining || n.fsm.restoring.Load() {
		return clusterinfo.NodeCatchingUp, errCatchingUp
	}
	return clusterinfo.NodeHealthy, nil
}

// CanCatchUp reports whether this node knows of a leader, and its storage works.
func (n *Node) CanCatchUp() bool { return n.reign.Load().leader != "" && n.fsm.paused() == nil }

// obstacle says what keeps this node from putting a request to a leader. The error is nil if nothing does.
func (n *Node) obstacle(current *reign) (clusterinfo.NodeState, error) {
	if n.alive.Err() != nil {
		return clusterinfo.NodeStopping, errStopping
	}
	if err := n.storageFault(); err != nil {
		return clusterinfo.NodeStorageFailed, err
	}
	// A stalled node could not read a write back, so its clients are better off with another, if there is one.
	if current.leader != "" && (n.stalls.stalledOnThisNode.Load() == nil || len(n.others()) == 0) {
		return "", nil
	}
	if state, reason := n.diskFault(); reason != nil {
		return state, reason
	}
	if waiting := n.forming.Load(); waiting != nil {
		return clusterinfo.NodeNoLeader, core.Errorf(core.ErrUnavailable, "%v", *waiting)
	}
	if refusal := current.refusal.Load(); refusal != nil {
		return clusterinfo.NodeNoLeader, core.Errorf(core.ErrUnavailable, "this node is out of touch with a leader, and is refused by %v", *refusal)
	}
	return clusterinfo.NodeNoLeader, errNoLeader
}

func (n *Node) diskFault() (clusterinfo.NodeState, error) {
	if failure := n.logFailure.Load(); failure != nil {
		return clusterinfo.NodeLogFailed, core.Errorf(core.ErrUnavailable, "this node cannot write its Raft log: %v", *failure)
	}
	if reason := n.stalls.stalledOnThisNode.Load(); reason != nil {
		return clusterinfo.NodeStalled, *reason
	}
	return "", nil
}

func (n *Node) storageFault() error {
	// A leader of cluster version 1 looks for these first words, so as not to hand over to this node.
	if err := n.fsm.paused(); err != nil {
		return core.Errorf(core.ErrUnavailable, "this node's storage is recovering from a failure: %v", err)
	}
	return nil
}
