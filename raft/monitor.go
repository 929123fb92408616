package raft

import (
	"context"
	"fmt"
	"slices"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

// recheckInterval is how often a node checks that it is still caught up, and that its state matches the leader's.
const recheckInterval = 5 * time.Second

// syncWithLeaders catches up with each new leader, and then rechecks at intervals. The node is healthy only once it
// has caught up.
func (n *Node) syncWithLeaders() {
	for n.alive.Err() == nil {
		current := n.epochs.current()
		if current.leader == "" {
			// Keep calling the other nodes. They may have moved, or have removed this node, and would not call to say
			// so.
			for wait.Sleep(current.ctx, n.config.ElectionTimeout) {
				current.noteRefusal(n.mesh.Announce(current.ctx))
			}
			continue
		}
		n.leaderChanges.Add(1)
		n.consensus.allowForDisk(0)
		n.logger.Info("the cluster has a leader", "leader", current.leader,
			"isThisNode", current.leader == n.NodeID())
		for pause := time.Duration(0); wait.Sleep(current.ctx, pause); {
			if n.catchUp(current.ctx) != nil {
				n.health.caughtUpIn.Store(nil)
				pause = retryPause
				continue
			}
			n.health.caughtUpIn.Store(current)
			n.verifier.compareWith(current.ctx, current.leader)
			pause = recheckInterval
		}
		if n.alive.Err() == nil && n.epochs.leader() == "" {
			n.logger.Warn("out of touch with the leader", "leader", current.leader)
		}
	}
}

func (n *Node) catchUp(ctx context.Context) error {
	if err := n.Linearize(ctx); err != nil {
		return err
	}
	if n.epochs.leader() == n.NodeID() {
		if err := n.membership.raiseClusterVersion(ctx); err != nil {
			return err
		}
	}
	_, traits := n.store.Engine()
	return n.declareCapacity(ctx, traits.Capacity)
}

// declareCapacity replicates how much this node's engine can hold, so that any leader keeps the data within that.
func (n *Node) declareCapacity(ctx context.Context, capacity int64) error {
	wanted := core.RecordOp{ID: core.RecordID{Kind: storefmt.CapacityRecords, Name: n.NodeID()}, Delete: capacity == 0}
	if capacity > 0 {
		wanted.Value = fmt.Append(nil, capacity)
	}
	var declared []byte
	n.store.Read(func(v core.State) {
		if record := v.Record(wanted.ID); record != nil {
			declared = record.Value
		}
	})
	if slices.Equal(declared, wanted.Value) {
		return nil
	}
	_, err := n.Commit(ctx, core.Write{Records: []core.RecordOp{wanted}})
	return err
}

// watchForStalls makes a leader that cannot commit stop sending for the rest of its term, so that the others elect a
// new one. That works even while the library's main loop is stuck, which a transfer of leadership would not.
func (n *Node) watchForStalls() {
	consensus := n.consensus.Load()
	for wait.Sleep(n.alive, n.stalls.Limit/16) {
		term := consensus.CurrentTerm()
		stuck := n.stalls.Check(n.fsm.Busy())
		if !stuck || consensus.State() != hashiraft.Leader || len(n.consensus.voters()) <= 1 {
			continue
		}
		if n.transport.silencedTerm.Swap(term) != term {
			n.logger.Error("this leader cannot commit, and gives way to another",
				"term", term, "waited", n.stalls.CommitLimit())
		}
	}
}

// report logs Raft's state once every ReportInterval.
func (n *Node) report() {
	for wait.Sleep(n.alive, n.config.ReportInterval) {
		consensus := n.consensus.Load()
		snapshot, _ := n.disk.LatestSnapshot() // on an error, index 0 is reported
		n.logger.Info("raft report",
			"state", consensus.State().String(), "term", consensus.CurrentTerm(), "leader", n.epochs.leader(),
			"lastIndex", consensus.LastIndex(), "commitIndex", consensus.CommitIndex(),
			"appliedIndex", n.fsm.AppliedIndex(), "snapshotIndex", snapshot.Index,
			"revision", n.store.Revision(), "queuedWrites", n.router.queuedWrites())
	}
}
