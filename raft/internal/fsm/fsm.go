// Package fsm keeps a store in step with the committed part of the Raft log. It knows the store only as a
// [core.Replica], and never looks inside an entry. Start with [New].
//
// hashicorp/raft hands the FSM each committed entry, but the FSM can also read entries from the log itself.
// It does so to replay the log at start, to act on a leader's commit notice before the library has heard of the
// commit, and to catch up after a storage failure. During such a failure the FSM is paused: it applies nothing,
// and returns at once to the library, so that the node goes on voting and storing entries.
package fsm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/raft/internal/logstore"
	"github.com/keelson-config/keelson/raft/internal/stall"
)

// Config is what an FSM needs of its node.
type Config struct {
	// Disk holds the log and the snapshots.
	Disk *logstore.Store
	// NoSync means that the log is not synced, so that a power cut may lose its last entries.
	NoSync bool
	// RateLimitedLogger takes the messages that may repeat many times a second, and Logger the rest.
	Logger, RateLimitedLogger *slog.Logger
}

// FSM is hashicorp/raft's FSM, over a core.Replica. It is safe for concurrent use.
type FSM struct {
	config Config
	// ctx is for calls that change the store. It never ends, so that stopping the node interrupts none of them.
	ctx   context.Context
	store core.Replica

	// applyMu is held over each use of the store, and guards the next two fields.
	applyMu sync.Mutex
	// applied is the index of the last entry, of any type, that has been applied.
	applied  uint64
	outcomes recentOutcomes

	// busy times the current call to the store, so that a stalled engine is noticed.
	busy stall.Stopwatch
	// restoring is set while a snapshot from the leader is being restored.
	restoring atomic.Bool
	// committed is the highest index known to be committed.
	committed atomic.Uint64
	// noticed is the latest entry that a commit notice has named. noticeDue wakes ApplyCommitNotices.
	noticed   atomic.Pointer[logstore.Point]
	noticeDue chan struct{}
	// bytes is the size of the entries applied since the last snapshot.
	bytes atomic.Int64

	// failure is set while the FSM is paused. failed wakes Supervise.
	failure  atomic.Pointer[error]
	failed   chan struct{}
	progress progress
	digests  recentDigests

	// These are counts for Stats; applying is in nanoseconds.
	entries, failures, restarts, applying atomic.Uint64
}

// New returns an FSM that has no store yet. Call Attach and then Resume before Raft starts.
func New(config Config) *FSM {
	return &FSM{
		config: config, ctx: context.Background(),
		noticeDue: make(chan struct{}, 1), failed: make(chan struct{}, 1),
	}
}

// Result is what Apply returns for a command.
type Result struct {
	Term    uint64
	Outcome Outcome
}

// Apply applies a committed entry, and any before it that are still missing. It returns a Result.
func (f *FSM) Apply(entry *hashiraft.Log) any {
	result := Result{Term: entry.Term}
	f.noteCommitted(entry.Index)
	f.whileHealthy(func() (err error) {
		err = f.applyThrough(entry.Index - 1)
		if err == nil && entry.Index > f.applied {
			err = f.applyOne(entry)
		}
		result.Outcome = f.outcomes.at(entry.Index)
		return err
	})
	return result
}

// StoreConfiguration applies a membership change as an empty entry. Without this method the library could not take a
// snapshot while such a change is the last entry.
func (f *FSM) StoreConfiguration(index uint64, _ hashiraft.Configuration) { f.catchUp(index) }

// catchUp applies the log up to an index that is known to be committed.
func (f *FSM) catchUp(index uint64) {
	f.noteCommitted(index)
	f.whileHealthy(func() error { return f.applyThrough(index) })
}

func (f *FSM) noteCommitted(index uint64) {
	for {
		known := f.committed.Load()
		if index <= known || f.committed.CompareAndSwap(known, index) {
			return
		}
	}
}

// whileHealthy runs a step on the store under applyMu, unless the FSM is paused. A step that fails pauses it.
func (f *FSM) whileHealthy(step func() error) {
	// Check before locking as well, because a recovery holds the lock for a long time.
	if f.Failure() != nil {
		return
	}
	f.applyMu.Lock()
	defer f.applyMu.Unlock()
	if f.Failure() != nil {
		return
	}
	f.busy.Start()
	defer f.busy.Stop()
	if err := step(); err != nil {
		f.pause(err)
		return
	}
	f.progress.advance(f.applied)
}

func (f *FSM) pause(cause error) {
	if f.ctx.Err() == nil {
		f.config.Logger.Error("storage failed; this node applies nothing until it recovers", "error", cause)
	}
	f.failure.Store(&cause)
	f.failures.Add(1)
	wake.Up(f.failed)
}

// Failure returns the storage error that has paused the FSM, or nil.
func (f *FSM) Failure() error {
	if failure := f.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (f *FSM) applyThrough(index uint64) error {
	for f.applied < index {
		var entry hashiraft.Log
		if err := f.config.Disk.GetLog(f.applied+1, &entry); err != nil {
			return fmt.Errorf("cannot read entry %d of the Raft log in %s: %w", f.applied+1, f.config.Disk.Dir, err)
		}
		if err := f.applyOne(&entry); err != nil {
			return err
		}
	}
	return nil
}

func (f *FSM) applyOne(entry *hashiraft.Log) error {
	switch entry.Type {
	case hashiraft.LogConfiguration:
		// The engine must record this index. A snapshot may be taken here, and an engine that is behind the snapshot
		// would be rebuilt at the next start.
		if err := f.store.Apply(f.ctx, entry.Index, nil); err != nil {
			return err
		}
	case hashiraft.LogCommand:
		data, _, err := Decode(entry.Data)
		if err != nil {
			return fmt.Errorf("entry %d of the Raft log in %s: %w", entry.Index, f.config.Disk.Dir, err)
		}
		started := time.Now()
		err = f.store.Apply(f.ctx, entry.Index, data)
		f.applying.Add(uint64(time.Since(started)))
		f.entries.Add(1)
		switch {
		case err == nil:
			f.outcomes.put(entry.Index, Accepted)
		case errors.Is(err, core.ErrStaleEntry):
			f.outcomes.put(entry.Index, Stale)
		default:
			return err
		}
		f.bytes.Add(int64(len(data)))
	}
	f.setApplied(entry.Index)
	return nil
}

func (f *FSM) setApplied(index uint64) {
	f.applied = index
	f.digests.put(index, f.store.Digest())
}

// Prepare applies every entry that is committed so far, and then has the store work out the entry for some writes. It
// returns ErrRecovering while the FSM is paused.
func (f *FSM) Prepare(writes []core.Write) (entry []byte, outcomes []core.Outcome, err error) {
	err = ErrRecovering
	f.whileHealthy(func() error {
		if err := f.applyThrough(f.committed.Load()); err != nil {
			return err
		}
		// A write that is slow to prepare would be as slow on another leader, so it does not count as a stall.
		f.busy.Stop()
		entry, outcomes, err = f.store.Prepare(writes, time.Now())
		return nil
	})
	return entry, outcomes, err
}

// ErrRecovering is returned for what cannot be done while the FSM is paused.
var ErrRecovering = errors.New("the node's storage is recovering from a failure")

// Snapshot fails while the FSM is paused, so that the library keeps the log that the recovery will need.
func (f *FSM) Snapshot() (hashiraft.FSMSnapshot, error) {
	var taken core.Snapshot
	f.whileHealthy(func() (err error) {
		if err = f.applyThrough(f.committed.Load()); err != nil {
			return err
		}
		// A store that is still being rebuilt has not failed.
		taken, err = f.store.Snapshot(f.ctx)
		if errors.Is(err, core.ErrUnavailable) {
			return nil
		}
		return err
	})
	if taken == nil {
		return nil, ErrRecovering
	}
	return snapshot{taken}, nil
}

type snapshot struct{ core.Snapshot }

func (s snapshot) Persist(sink hashiraft.SnapshotSink) error {
	_, err := s.WriteTo(sink)
	return err
}

func (s snapshot) Release() { s.Close() }

// Restore is called for a snapshot from the leader, which is already on disk. A failure only pauses the FSM: the
// recovery will restore the snapshot, and meanwhile the library can store the entries that follow.
func (f *FSM) Restore(io.ReadCloser) error {
	f.config.Logger.Info("catching up from the leader's snapshot")
	f.restoring.Store(true)
	defer f.restoring.Store(false)
	f.applyMu.Lock()
	defer f.applyMu.Unlock()
	if f.Failure() != nil {
		return nil
	}
	if err := f.restoreIfBehind(); err != nil {
		f.pause(err)
		return nil
	}
	f.progress.advance(f.applied)
	return nil
}

func (f *FSM) restoreIfBehind() error {
	latest, err := f.config.Disk.LatestSnapshot()
	if err != nil || latest.Index <= f.applied {
		return err
	}
	_, source, err := f.config.Disk.Snapshots.Open(latest.ID)
	if err == nil {
		defer source.Close()
		err = f.store.Restore(f.ctx, source)
	}
	if err != nil {
		return fmt.Errorf("cannot restore the snapshot %s: %w", f.config.Disk.SnapshotPath(latest.ID), err)
	}
	f.setApplied(max(latest.Index, f.store.AppliedIndex()))
	f.noteCommitted(f.applied)
	f.bytes.Store(0)
	return nil
}

// replay brings a store that was just opened to the newest state known to be committed.
func (f *FSM) replay() error {
	f.setApplied(f.store.AppliedIndex())
	f.noteCommitted(f.applied)
	if err := f.restoreIfBehind(); err != nil {
		return err
	}
	if err := f.applyThrough(f.committed.Load()); err != nil {
		return err
	}
	f.progress.advance(f.applied)
	return nil
}

// reopenStore reopens a failed store and, if that works, ends the pause.
func (f *FSM) reopenStore() error {
	f.applyMu.Lock()
	f.restarts.Add(1)
	err := f.store.Recover(f.ctx)
	if err == nil {
		err = f.replay()
	}
	if err != nil {
		f.failure.Store(&err)
	} else {
		f.failure.Store(nil)
	}
	f.applyMu.Unlock()
	// The library may have handed over an entry just as the pause was ending, and it was not applied.
	f.catchUp(f.committed.Load())
	return err
}

// Restoring reports whether a snapshot from the leader is being restored.
func (f *FSM) Restoring() bool { return f.restoring.Load() }

// Busy times the current call to the store.
func (f *FSM) Busy() *stall.Stopwatch { return &f.busy }

// snapshotNow is a count of bytes so large that it causes a snapshot at once, with almost no log kept behind it.
const snapshotNow = 1 << 50

// BytesSinceSnapshot returns the size of the entries applied since the last snapshot. After damage has been found in
// the log or the snapshot, it returns a huge number, so that a new snapshot replaces them at once.
func (f *FSM) BytesSinceSnapshot() int64 { return f.bytes.Load() }

// SnapshotTaken takes the bytes that a new snapshot covers off BytesSinceSnapshot.
func (f *FSM) SnapshotTaken(bytes int64) { f.bytes.Add(-min(bytes, f.bytes.Load())) }

// Stats are counts since the FSM was made.
type Stats struct {
	// Entries counts the commands applied, and Applying is the time that the store took over them.
	Entries  uint64
	Applying time.Duration
	// Failures counts storage failures, and Restarts the attempts to reopen the store.
	Failures, Restarts uint64
}

// Stats returns the counts for metrics.
func (f *FSM) Stats() Stats {
	return Stats{
		Entries: f.entries.Load(), Applying: time.Duration(f.applying.Load()),
		Failures: f.failures.Load(), Restarts: f.restarts.Load(),
	}
}
