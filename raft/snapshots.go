package raft

import (
	"errors"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

const (
	// snapshotBytes of log call for a snapshot, unless the last one was larger still.
	// That bounds the log and the replay at start, at a constant cost per byte written.
	snapshotBytes = 64 << 20
	// snapshotNow is a count of bytes that calls for a snapshot at once, with next to no log left behind it.
	snapshotNow = 1 << 50
)

func (n *Node) takeSnapshots() {
	lastTime := time.Now()
	last, _ := n.disk.LatestSnapshot() // start has read it already
	for mesh.Pause(n.alive, min(time.Second, n.config.SnapshotInterval)) {
		bytes := n.fsm.bytes.Load()
		if bytes == 0 || bytes < max(snapshotBytes, last.Size) && time.Since(lastTime) < n.config.SnapshotInterval {
			continue
		}
		err := n.snapshot(bytes, last.Index)
		if err == nil {
			last, err = n.disk.LatestSnapshot()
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
		first, _, _ := n.disk.Range()
		n.logger.Info("took a snapshot", "index", last.Index, "bytes", last.Size, "logStartsAt", first)
	}
}

// snapshot keeps fewer entries behind it than TrailingLogs when those would take more than snapshotBytes.
func (n *Node) snapshot(bytesSince int64, lastIndex uint64) error {
	entries := max(n.fsm.progress.index.Load(), lastIndex+1) - lastIndex
	err := n.reconfigure(func(config *hashiraft.ReloadableConfig) {
		config.TrailingLogs = max(1, min(uint64(n.config.TrailingLogs), snapshotBytes*entries/uint64(bytesSince)))
	})
	if err != nil {
		return err
	}
	return n.consensus.Load().Snapshot().Error()
}
