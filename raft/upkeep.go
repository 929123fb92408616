package raft

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

const (
	probeInterval = time.Second
	// The pause between attempts at recovery doubles from the first to the second.
	firstRecoveryPause = 50 * time.Millisecond
	lastRecoveryPause  = 5 * time.Second
	// snapshotBytes of log call for a snapshot, unless the last one was larger still.
	// That bounds the log and the replay at start, at a constant cost per byte written.
	snapshotBytes = 64 << 20
	// snapshotNow is a count of bytes that calls for a snapshot at once, with next to no log left behind it.
	snapshotNow = 1 << 50
)

// superviseStorage probes an idle engine, and recovers one that has failed.
func (n *Node) superviseStorage() {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	pause := firstRecoveryPause
	for {
		select {
		case <-n.alive.Done():
			return
		case <-n.fsm.failed:
		case <-ticker.C:
			n.fsm.whileHealthy(func() error { return n.fsm.store.Probe(n.alive) })
			if n.fsm.paused() == nil {
				pause = max(pause/2, firstRecoveryPause)
			}
			if err := n.saveDurable(); err != nil {
				n.noisyLog.Warn("cannot write beside the log", "error", err)
			}
		}
		for n.fsm.paused() != nil {
			n.handOver()
			if !mesh.Pause(n.alive, pause) {
				return
			}
			pause = min(2*pause, lastRecoveryPause)
			if err := n.fsm.recover(); err != nil {
				n.noisyLog.Error("storage has not recovered; trying again", "error", err)
			} else {
				n.logger.Info("storage has recovered", "index", n.fsm.progress.index.Load())
			}
		}
	}
}

// handOver gives up leadership, if this node has it and another voter can take it.
func (n *Node) handOver() {
	consensus := n.consensus.Load()
	if consensus == nil || consensus.State() != hashiraft.Leader || len(n.voters()) < 2 {
		return
	}
	err := errors.New("no other voter could take writes")
	if id := n.successor(); id != "" {
		err = consensus.LeadershipTransferToServer(hashiraft.ServerID(id), hashiraft.ServerAddress(id)).Error()
	}
	if err != nil {
		n.noisyLog.Warn("could not hand over leadership", "error", err)
	}
}

// successor returns the first other voter to say that it is healthy or, failing that, any whose storage works.
// The library would choose by the length of the log alone, and so may insist on one that is down.
func (n *Node) successor() (found string) {
	ctx, cancel := context.WithTimeout(n.alive, n.config.ElectionTimeout)
	defer cancel()
	others := slices.DeleteFunc(n.voters(), func(id string) bool { return id == n.Owner() })
	answers := make(chan core.NodeStatus, len(others))
	for _, id := range others {
		go func() {
			status, _ := call[core.NodeStatus](ctx, n.peer(id), "Status", true) // no answer has no id
			answers <- status
		}()
	}
	for range others {
		status := <-answers
		if status.Healthy {
			return status.ID
		}
		if !strings.HasPrefix(status.Reason, storageFailed) {
			found = cmp.Or(found, status.ID)
		}
	}
	return found
}

func (n *Node) takeSnapshots() {
	lastTime := time.Now()
	last, _ := n.disk.latestSnapshot() // start has read it already
	for mesh.Pause(n.alive, min(time.Second, n.config.SnapshotInterval)) {
		bytes := n.fsm.bytes.Load()
		if bytes == 0 || bytes < max(snapshotBytes, last.Size) && time.Since(lastTime) < n.config.SnapshotInterval {
			continue
		}
		err := n.snapshot(bytes, last.Index)
		if err == nil {
			last, err = n.disk.latestSnapshot()
		}
		if err != nil {
			if !errors.Is(err, hashiraft.ErrNothingNewToSnapshot) && n.alive.Err() == nil {
				n.noisyLog.Warn("could not take a snapshot; the log is kept", "error", err)
				mesh.Pause(n.alive, min(lastRecoveryPause, n.config.SnapshotInterval))
			}
			continue
		}
		n.fsm.bytes.Add(-min(bytes, n.fsm.bytes.Load()))
		n.snapshots.Add(1)
		lastTime = time.Now()
		first, _, _ := n.disk.logRange()
		n.logger.Info("took a snapshot", "index", last.Index, "bytes", last.Size, "logStartsAt", first)
	}
}

// snapshot keeps fewer entries behind it than TrailingLogs when those would take more than snapshotBytes.
func (n *Node) snapshot(bytesSince int64, lastIndex uint64) error {
	consensus := n.consensus.Load()
	entries := max(n.fsm.progress.index.Load(), lastIndex+1) - lastIndex
	config := consensus.ReloadableConfig()
	config.TrailingLogs = max(1, min(uint64(n.config.TrailingLogs), snapshotBytes*entries/uint64(bytesSince)))
	if err := consensus.ReloadConfig(config); err != nil {
		return err
	}
	return consensus.Snapshot().Error()
}

// saveDurable records how far the log must reach at the next start. A log that is not synced promises nothing.
func (n *Node) saveDurable() error {
	var durable uint64
	if _, last, err := n.disk.logRange(); err == nil && !n.config.NoSync {
		durable = min(n.fsm.committed.Load(), last)
	}
	var saved uint64
	if err := n.disk.load(durableKey, &saved); err != nil || saved == durable {
		return err
	}
	return n.disk.save(durableKey, durable)
}

func (n *Node) report() {
	for mesh.Pause(n.alive, n.config.ReportInterval) {
		consensus := n.consensus.Load()
		snapshot, _ := n.disk.latestSnapshot() // index 0 tells enough
		n.logger.Info("raft report",
			"state", consensus.State().String(), "term", consensus.CurrentTerm(), "leader", n.reign.Load().leader,
			"lastIndex", consensus.LastIndex(), "commitIndex", consensus.CommitIndex(), "appliedIndex", n.fsm.progress.index.Load(),
			"snapshotIndex", snapshot.Index, "revision", n.fsm.store.Revision(), "queuedWrites", len(n.proposals.queue)+len(n.forwards.queue))
	}
}
