package raft

import (
	"context"
	"sync/atomic"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/stall"
)

// health works out whether this node can serve, and if not, why.
type health struct {
	alive     context.Context
	identity  *identityStore
	consensus *consensus
	epochs    *epochs
	fsm       *fsm.FSM
	stalls    *stall.Detector
	// awaitedPeers is the bootstrapper's reason why this node has no cluster yet.
	awaitedPeers *atomic.Pointer[error]

	// caughtUpIn is the last epoch in which this node caught up with the leader.
	caughtUpIn atomic.Pointer[leaderEpoch]
	// diverged is set while this node's state is known to differ from the leader's.
	diverged atomic.Pointer[error]
	// logFailure is the error of the last write to the Raft log, if that failed.
	logFailure atomic.Pointer[error]
}

// state returns the node's state and, unless it is healthy, the reason.
func (h *health) state() (clusterinfo.NodeState, error) {
	current := h.epochs.current()
	if state, reason := h.unavailable(current); reason != nil {
		return state, reason
	}
	if state, reason := h.diskFault(); reason != nil {
		return state, reason
	}
	if reason := h.diverged.Load(); reason != nil {
		return clusterinfo.NodeDiverged, *reason
	}
	if h.caughtUpIn.Load() != current || h.identity.Load().Joining || h.fsm.Restoring() {
		return clusterinfo.NodeCatchingUp, errCatchingUp
	}
	return clusterinfo.NodeHealthy, nil
}

// unavailable returns what keeps this node from sending a request to a leader. The error is nil if nothing does.
func (h *health) unavailable(current *leaderEpoch) (clusterinfo.NodeState, error) {
	if h.alive.Err() != nil {
		return clusterinfo.NodeStopping, errStopping
	}
	if err := h.storageFault(); err != nil {
		return clusterinfo.NodeStorageFailed, err
	}
	// A stalled node could not read a write back, so it sends its clients to another node, if there is one.
	if current.leader != "" && (h.stalls.Err() == nil || len(h.consensus.others()) == 0) {
		return "", nil
	}
	if state, reason := h.diskFault(); reason != nil {
		return state, reason
	}
	if waiting := h.awaitedPeers.Load(); waiting != nil {
		return clusterinfo.NodeNoLeader, core.Errorf(core.ErrUnavailable, "%v", *waiting)
	}
	if refusal := current.refusal.Load(); refusal != nil {
		return clusterinfo.NodeNoLeader, core.Errorf(core.ErrUnavailable,
			"this node is out of touch with a leader, and is refused by %v", *refusal)
	}
	return clusterinfo.NodeNoLeader, errNoLeader
}

func (h *health) diskFault() (clusterinfo.NodeState, error) {
	if failure := h.logFailure.Load(); failure != nil {
		return clusterinfo.NodeLogFailed, core.Errorf(core.ErrUnavailable,
			"this node cannot write its Raft log: %v", *failure)
	}
	if reason := h.stalls.Err(); reason != nil {
		return clusterinfo.NodeStalled, reason
	}
	return "", nil
}

func (h *health) storageFault() error {
	// Do not change the first words of this message. A leader on the release of cluster version 1 looks for them, so
	// as not to hand over to this node.
	if err := h.fsm.Failure(); err != nil {
		return core.Errorf(core.ErrUnavailable, "this node's storage is recovering from a failure: %v", err)
	}
	return nil
}
