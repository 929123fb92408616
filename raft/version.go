package raft

import (
	"context"
	"fmt"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

// raiseClusterVersion is the leader's. It appends the entry that raises the version once every member, asked now, speaks it.
// A member that is down holds the version back, since it may return on either release.
func (n *Node) raiseClusterVersion(ctx context.Context) error {
	// The lock keeps an old node from being admitted between the asking and the entry.
	if n.fsm.store.ClusterVersion() >= n.config.maxClusterVersion || !n.reshaping.TryLock() {
		return nil
	}
	defer n.reshaping.Unlock()
	term, err := n.lead()
	if err != nil {
		return err
	}
	shared := slices.MinFunc(n.Status(ctx).Nodes, func(a, b clusterinfo.NodeStatus) int {
		return a.MaxClusterVersion - b.MaxClusterVersion
	}).MaxClusterVersion
	if shared <= n.fsm.store.ClusterVersion() || n.consensus.Load().CurrentTerm() != term {
		return nil
	}
	at, _, err := n.append(core.UpgradeEntry(shared))
	if err != nil {
		return err
	}
	n.announceCommit(at)
	n.logger.Info("every member speaks a new cluster version, which is now in force", "clusterVersion", shared)
	return nil
}

// refuseOldRelease is for a newcomer that was greeted just before the version rose.
func (n *Node) refuseOldRelease(id string) error {
	speaks := max(n.mesh.Book.Lookup(id).Speaks, core.FirstClusterVersion)
	if version := n.fsm.store.ClusterVersion(); speaks < version {
		return fmt.Errorf("the cluster is at version %d, and this node's release speaks only %d; upgrade this node", version, speaks)
	}
	return nil
}
