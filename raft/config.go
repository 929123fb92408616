package raft

import (
	"cmp"
	"log/slog"
	"net"
	"slices"
	"time"

	hashiraft "github.com/hashicorp/raft"
	waltypes "github.com/hashicorp/raft-wal/types"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// Config describes a node. A zero tuning field takes the value in DefaultTuning.
type Config struct {
	// Dir holds the node's identity, log and snapshots.
	Dir string
	// Listener is where other nodes connect. Close closes it.
	Listener net.Listener
	// Secret is shared by all nodes. A node without one cannot be in a cluster with others.
	Secret []byte
	Group  string
	// Peers are the Raft addresses of all founding nodes, this one among them.
	// With none, and no Join, an empty node founds a cluster of one.
	Peers []string
	// Join holds Raft addresses of a running cluster. If it is set, the node never founds a cluster.
	Join []string
	// NonVoter keeps a node that joins from being promoted.
	NonVoter bool
	// Unfence starts a node that stopped because another cluster had replaced its own, and has it ignore that cluster
	// from now on.
	Unfence bool
	// EngineFolders are the engine folders that earlier starts have left. If there are any, a node without an
	// identity has lost its Raft folder. It may then only rejoin its cluster, because a cluster that it founded would
	// be empty.
	EngineFolders []string
	// HTTPAddress is where clients reach this node.
	HTTPAddress string
	// RaftAddress and Version are only shown in the node's status. RaftAddress defaults to the Listener's.
	RaftAddress, Version string
	Logger               *slog.Logger
	Tuning

	// Only tests set these. Their zero values select the real behaviour.
	files             waltypes.VFS
	commitTimeout     time.Duration
	maxClusterVersion int
}

// Tuning holds the settings that trade speed, space and safety.
type Tuning struct {
	// ElectionTimeout bounds how long a silent leader goes unnoticed.
	ElectionTimeout time.Duration
	// SnapshotInterval is the longest time between snapshots while anything changes.
	SnapshotInterval time.Duration
	// TrailingLogs is how many entries are kept after a snapshot, for followers that are a little behind.
	TrailingLogs int
	// SegmentSize is the size of each file of the log.
	SegmentSize int
	// ApplyBatch and BatchBytes bound the writes that share one log entry. A larger write goes alone.
	ApplyBatch int
	BatchBytes int
	// QueueLength is how many writes may wait for an entry before more are refused.
	QueueLength int
	Compressor  Compressor
	// NoSync acknowledges writes before the log is on stable storage.
	NoSync bool
	// ReportInterval, if set, is how often Raft's state is logged.
	ReportInterval time.Duration
}

// Compressor names how log entries are compressed. Each entry records its own, so nodes may use different ones.
type Compressor string

// The compressors.
const (
	NoCompressor Compressor = "none"
	Gzip         Compressor = "gzip"
	Zstd         Compressor = "zstd"
)

// Compressors lists them all.
var Compressors = []Compressor{NoCompressor, Gzip, Zstd}

func (c Compressor) compression() fsm.Compression {
	switch c {
	case Gzip:
		return fsm.Gzip
	case Zstd:
		return fsm.Zstd
	default:
		return fsm.Uncompressed
	}
}

// DefaultTuning is what a node runs with unless told otherwise.
var DefaultTuning = Tuning{
	ElectionTimeout:  time.Second,
	SnapshotInterval: 10 * time.Minute,
	TrailingLogs:     4096,
	SegmentSize:      logstore.DefaultSegmentSize,
	ApplyBatch:       512,
	BatchBytes:       256 << 10,
	QueueLength:      16384,
	Compressor:       NoCompressor,
}

func (t Tuning) withDefaults() Tuning {
	t.ElectionTimeout = cmp.Or(t.ElectionTimeout, DefaultTuning.ElectionTimeout)
	t.SnapshotInterval = cmp.Or(t.SnapshotInterval, DefaultTuning.SnapshotInterval)
	t.TrailingLogs = cmp.Or(t.TrailingLogs, DefaultTuning.TrailingLogs)
	t.SegmentSize = cmp.Or(t.SegmentSize, DefaultTuning.SegmentSize)
	t.ApplyBatch = cmp.Or(t.ApplyBatch, DefaultTuning.ApplyBatch)
	t.BatchBytes = cmp.Or(t.BatchBytes, DefaultTuning.BatchBytes)
	t.QueueLength = cmp.Or(t.QueueLength, DefaultTuning.QueueLength)
	t.Compressor = cmp.Or(t.Compressor, DefaultTuning.Compressor)
	return t
}

// check refuses an unknown compressor and negative settings.
func (t Tuning) check() error {
	if !slices.Contains(Compressors, t.Compressor) {
		return core.Errorf(core.ErrInvalid, "there is no compressor %q; choose one of %v", t.Compressor, Compressors)
	}
	if min(t.TrailingLogs, t.SegmentSize, t.ApplyBatch, t.BatchBytes, t.QueueLength) < 0 ||
		min(t.ElectionTimeout, t.SnapshotInterval) < 0 {
		return core.Errorf(core.ErrInvalid, "a Raft setting is negative, in %+v; use 0 for the default", t)
	}
	return nil
}

const (
	// leaderWait is how long a request waits for a leader, or for this node's storage to recover.
	leaderWait = 5 * time.Second
	// writeTimeout bounds a write that has a leader, queueing included.
	writeTimeout = 30 * time.Second
	// retryPause is the time between attempts, where there is no event to wait for.
	retryPause = 25 * time.Millisecond
)

func (n *Node) raftConfig() *hashiraft.Config {
	config := hashiraft.DefaultConfig()
	config.LocalID = hashiraft.ServerID(n.NodeID())
	config.Logger = n.libraryLog
	config.NoLegacyTelemetry = true
	// A follower notices silence after one to three heartbeat time-outs.
	config.HeartbeatTimeout = n.config.ElectionTimeout / 3
	config.ElectionTimeout = config.HeartbeatTimeout
	config.LeaderLeaseTimeout = config.HeartbeatTimeout
	// Followers learn of commits from commit notices, so this is only the fallback.
	config.CommitTimeout = cmp.Or(n.config.commitTimeout, 100*time.Millisecond)
	// One entry already holds a whole group of writes.
	config.MaxAppendEntries = 16
	config.TrailingLogs = uint64(n.config.TrailingLogs)
	// Turn the library's own snapshots off. The snapshotter decides when to take one.
	config.SnapshotInterval = 24 * time.Hour
	config.SnapshotThreshold = 1 << 62
	// The FSM restores the snapshot itself, and only if the engine is behind it.
	config.NoSnapshotRestoreOnStart = true
	return config
}
