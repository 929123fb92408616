package raft

import (
	"context"
	"sync/atomic"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

// Commit has the leader replicate a write, and returns once this node has applied it.
func (n *Node) Commit(ctx context.Context, write core.Write) (core.Result, error) {
	return n.router.commit(ctx, write)
}

// Linearize returns once this node has applied all that was committed before the call.
func (n *Node) Linearize(ctx context.Context) error { return n.router.linearize(ctx) }

// NodeID returns the node's id, which is random and kept in its folder.
func (n *Node) NodeID() string { return n.identity.Load().Node }

// Copy returns the name for this node's rows in a shared database. It starts with the node's id.
func (n *Node) Copy() string { return n.identity.Load().copyName() }

// ClusterID is empty until the node has founded or joined a cluster.
func (n *Node) ClusterID() string { return n.identity.Load().Cluster }

// Predecessors returns the ids of the clusters from which this one was recovered, the oldest first.
func (n *Node) Predecessors() []string { return n.identity.Load().Predecessors }

// Health returns nil when this node is caught up and in touch with a leader, and otherwise the reason.
func (n *Node) Health() error {
	_, reason := n.health.state()
	return reason
}

// CanCatchUp reports whether this node knows of a leader, and its storage works.
func (n *Node) CanCatchUp() bool { return n.epochs.leader() != "" && n.fsm.Failure() == nil }

// Status asks every member for its state.
func (n *Node) Status(ctx context.Context) clusterinfo.Status { return n.status.cluster(ctx) }

// ReportWatchers sets the counter of open watches that this node's status shows.
func (n *Node) ReportWatchers(count *atomic.Int64) { n.status.watchers.Store(count) }

// Stats returns this node's metrics.
func (n *Node) Stats() clusterinfo.NodeStats {
	applied := n.fsm.Stats()
	stats := clusterinfo.NodeStats{
		Leads:          n.epochs.leader() == n.NodeID(),
		AppliedIndex:   n.fsm.AppliedIndex(),
		QueuedWrites:   n.router.queuedWrites(),
		LeaderChanges:  n.leaderChanges.Load(),
		Snapshots:      n.snapshotter.taken.Load(),
		Entries:        applied.Entries,
		EngineFailures: applied.Failures,
		EngineRestarts: applied.Restarts,
		Applying:       applied.Applying,
		ClusterVersion: n.store.ClusterVersion(),
		Alarm:          n.fence.Alarm() != "",
	}
	if consensus := n.consensus.Load(); consensus != nil {
		stats.Term, stats.LastIndex = consensus.CurrentTerm(), consensus.LastIndex()
	}
	return stats
}

// Remove takes a member out for good. It returns core.ErrRefused if the rest would lack a quorum.
func (n *Node) Remove(ctx context.Context, id string) error {
	return n.membership.request(ctx, membershipChange{actionRemove, id})
}

// Promote gives a vote to a non-voter that is caught up.
func (n *Node) Promote(ctx context.Context, id string) error {
	return n.membership.request(ctx, membershipChange{actionPromote, id})
}

// Transfer makes a voter the leader or, for an empty id, any other voter that is healthy.
func (n *Node) Transfer(ctx context.Context, id string) error { return n.membership.transfer(ctx, id) }

// Verify has every member check what it stores, and compares their states at one revision.
func (n *Node) Verify(ctx context.Context) (clusterinfo.Verification, error) {
	if err := n.Linearize(ctx); err != nil {
		return clusterinfo.Verification{}, err
	}
	return n.verifier.checkAll(ctx)
}
