package raft

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/logstore"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

const (
	// A snapshot is taken after snapshotBytes of log or, if the last snapshot was larger, after as much as that.
	// This bounds the log and the replay at start, at a constant cost for each byte written.
	snapshotBytes = 64 << 20
	// snapshotRetryPause follows a snapshot that failed.
	snapshotRetryPause = 5 * time.Second
)

// snapshotter takes snapshots by the size of the log and by time. The library could only count entries.
type snapshotter struct {
	alive              context.Context
	tuning             Tuning
	consensus          *consensus
	fsm                *fsm.FSM
	disk               *logstore.Store
	logger, limitedLog *slog.Logger
	// taken counts the snapshots, for metrics.
	taken atomic.Uint64
}

func (s *snapshotter) run() {
	lastTime := time.Now()
	last, _ := s.disk.LatestSnapshot() // the start would have failed if this could
	for wait.Sleep(s.alive, min(time.Second, s.tuning.SnapshotInterval)) {
		bytes := s.fsm.BytesSinceSnapshot()
		if bytes == 0 || bytes < max(snapshotBytes, last.Size) && time.Since(lastTime) < s.tuning.SnapshotInterval {
			continue
		}
		err := s.snapshot(bytes, last.Index)
		if err == nil {
			last, err = s.disk.LatestSnapshot()
		}
		if err != nil {
			if !errors.Is(err, hashiraft.ErrNothingNewToSnapshot) && s.alive.Err() == nil {
				s.limitedLog.Warn("could not take a snapshot; the log is kept", "error", err)
				wait.Sleep(s.alive, min(snapshotRetryPause, s.tuning.SnapshotInterval))
			}
			continue
		}
		s.fsm.SnapshotTaken(bytes)
		s.taken.Add(1)
		lastTime = time.Now()
		first, _, _ := s.disk.Range()
		s.logger.Info("took a snapshot", "index", last.Index, "bytes", last.Size, "logStartsAt", first)
	}
}

// snapshot takes one snapshot. It keeps TrailingLogs entries behind it, or fewer if those would take more than
// snapshotBytes.
func (s *snapshotter) snapshot(bytesSince int64, lastIndex uint64) error {
	entries := max(s.fsm.AppliedIndex(), lastIndex+1) - lastIndex
	err := s.consensus.reconfigure(func(config *hashiraft.ReloadableConfig) {
		config.TrailingLogs = max(1, min(uint64(s.tuning.TrailingLogs), snapshotBytes*entries/uint64(bytesSince)))
	})
	if err != nil {
		return err
	}
	return s.consensus.Load().Snapshot().Error()
}
