package raft

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

const statusTimeout = time.Second

// noAnswer is what people are told of a node that could not be asked.
const noAnswer = "it does not answer"

func (n *Node) ownStatus() clusterinfo.NodeStatus {
	engine, _ := n.fsm.store.Engine()
	status := clusterinfo.NodeStatus{
		ID: n.NodeID(), Address: n.config.HTTPAddress, RaftAddress: cmp.Or(n.config.RaftAddress, n.config.Listener.Addr().String()),
		Engine: engine, Version: n.config.Version, Revision: n.fsm.store.Revision(),
		MaxClusterVersion: n.config.maxClusterVersion, Alarm: n.fence.Alarm(),
	}
	state, reason := n.health()
	status.State, status.Healthy = state, reason == nil
	if reason != nil {
		status.Reason = reason.Error()
	}
	if watchers := n.watchers.Load(); watchers != nil {
		status.Watchers = watchers.Load()
	}
	return status
}

// ReportWatchers gives the count of open watches that this node's status shows.
func (n *Node) ReportWatchers(count *atomic.Int64) { n.watchers.Store(count) }

// Stats are this node's own.
func (n *Node) Stats() clusterinfo.NodeStats {
	figures := clusterinfo.NodeStats{
		Leads: n.reign.Load().leader == n.NodeID(), AppliedIndex: n.fsm.progress.index.Load(), QueuedWrites: len(n.proposals.queue) + len(n.forwards.queue),
		LeaderChanges: n.leaderChanges.Load(), Snapshots: n.snapshots.Load(), Entries: n.fsm.entries.Load(),
		EngineFailures: n.fsm.failures.Load(), EngineRestarts: n.fsm.restarts.Load(), Applying: time.Duration(n.fsm.applying.Load()),
		ClusterVersion: n.fsm.store.ClusterVersion(), Alarm: n.fence.Alarm() != "",
	}
	if consensus := n.consensus.Load(); consensus != nil {
		figures.Term, figures.LastIndex = consensus.CurrentTerm(), consensus.LastIndex()
	}
	return figures
}

// Status asks every member for its state.
func (n *Node) Status(ctx context.Context) clusterinfo.Status {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	members := n.members()
	status := clusterinfo.Status{ID: n.identity.Load().Cluster, Self: n.NodeID(), Leader: n.reign.Load().leader, Nodes: make([]clusterinfo.NodeStatus, len(members))}
	status.ClusterVersion = n.fsm.store.ClusterVersion()
	if consensus := n.consensus.Load(); consensus != nil {
		status.Term = consensus.CurrentTerm()
	}
	var asking sync.WaitGroup
	for i, member := range members {
		asking.Go(func() {
			node := n.statusOf(ctx, string(member.ID))
			switch {
			case node.ID == status.Leader:
				node.Role = clusterinfo.RoleLeader
			case member.Suffrage == hashiraft.Voter:
				node.Role = clusterinfo.RoleFollower
			default:
				node.Role = clusterinfo.RoleNonVoter
			}
			status.Nodes[i] = node
		})
	}
	asking.Wait()
	measureLag(status.Nodes)
	return status
}

func measureLag(nodes []clusterinfo.NodeStatus) {
	var furthest uint64
	for _, node := range nodes {
		furthest = max(furthest, node.Revision)
	}
	for i, node := range nodes {
		if node.Answers() {
			nodes[i].Lag = furthest - node.Revision
		}
	}
}

func (n *Node) statusOf(ctx context.Context, id string) clusterinfo.NodeStatus {
	if id == n.NodeID() {
		return n.ownStatus()
	}
	status, err := call[clusterinfo.NodeStatus](ctx, n.peer(id), "Status", true)
	known := n.mesh.Book.Lookup(id)
	switch {
	case err != nil:
		status = clusterinfo.NodeStatus{ID: id, Address: known.HTTPAddress, Engine: known.Engine, State: clusterinfo.NodeUnreachable, Reason: noAnswer}
	// A release that speaks only the first version sends neither that nor a state.
	case status.MaxClusterVersion == 0:
		status.MaxClusterVersion, status.State = core.FirstClusterVersion, clusterinfo.NodeUnhealthy
		if status.Healthy {
			status.State = clusterinfo.NodeHealthy
		}
	}
	status.RaftAddress = known.Address
	return status
}

func (n *Node) report() {
	for mesh.Pause(n.alive, n.config.ReportInterval) {
		consensus := n.consensus.Load()
		snapshot, _ := n.disk.LatestSnapshot() // index 0 tells enough
		n.logger.Info("raft report",
			"state", consensus.State().String(), "term", consensus.CurrentTerm(), "leader", n.reign.Load().leader,
			"lastIndex", consensus.LastIndex(), "commitIndex", consensus.CommitIndex(), "appliedIndex", n.fsm.progress.index.Load(),
			"snapshotIndex", snapshot.Index, "revision", n.fsm.store.Revision(), "queuedWrites", len(n.proposals.queue)+len(n.forwards.queue))
	}
}
