package raft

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
)

// fsm keeps a store in step with the committed part of the log. It knows the store only
// by its interface, and never looks inside an entry.
//
// The library hands it entries, but it can also read them from the log itself. That is
// how it acts on a commit notice before the library has heard of the commit, and how it
// resumes after a storage failure, during which it takes nothing and holds nobody up.
type fsm struct {
	ctx    context.Context
	store  core.ConfigStoreManager
	disk   *logstore.Store
	logger *slog.Logger

	mu sync.Mutex
	// applied is the index of the last entry, of any type, that the store has been taken past.
	applied  uint64
	verdicts verdicts
	// busy runs while the store is at work, and restoring is set while that is on a snapshot from the leader.
	busy      stopwatch
	restoring atomic.Bool
	// committed is the highest index known to be committed.
	committed atomic.Uint64
	// bytes counts the entries applied since the last snapshot.
	bytes atomic.Int64

	failure atomic.Pointer[error]
	// failed wakes the supervisor.
	failed   chan struct{}
	progress progress
	digests  digests

	// These are counts for metrics; applying is in nanoseconds.
	entries, failures, restarts, applying atomic.Uint64
}

// applyResult is the FSM's response to a command.
type applyResult struct {
	term    uint64
	verdict verdict
}

// verdict is what became of an entry.
type verdict uint8

const (
	// noVerdict means that this node cannot tell, because its storage has failed or a snapshot took it past the entry.
	noVerdict verdict = iota
	acceptedEntry
	// staleEntry changed nothing, because it was prepared against an older state.
	staleEntry
)

// verdicts are kept by index, because a commit notice may get an entry applied before the library hands it over.
type verdicts [256]struct {
	index   uint64
	verdict verdict
}

func (v *verdicts) put(index uint64, given verdict) {
	slot := &v[index%uint64(len(v))]
	slot.index, slot.verdict = index, given
}

func (v *verdicts) at(index uint64) verdict {
	if slot := v[index%uint64(len(v))]; slot.index == index {
		return slot.verdict
	}
	return noVerdict
}

func (f *fsm) Apply(entry *hashiraft.Log) any {
	result := applyResult{term: entry.Term}
	f.noteCommitted(entry.Index)
	f.whileHealthy(func() (err error) {
		if err = f.applyThrough(entry.Index - 1); err == nil && entry.Index > f.applied {
			err = f.applyOne(entry)
		}
		result.verdict = f.verdicts.at(entry.Index)
		return err
	})
	return result
}

// StoreConfiguration lets the library take a snapshot when a change of members is the last entry.
func (f *fsm) StoreConfiguration(index uint64, _ hashiraft.Configuration) { f.catchUp(index) }

// catchUp applies the log as far as an index that is known to be committed.
func (f *fsm) catchUp(index uint64) {
	f.noteCommitted(index)
	f.whileHealthy(func() error { return f.applyThrough(index) })
}

func (f *fsm) noteCommitted(index uint64) {
	for {
		known := f.committed.Load()
		if index <= known || f.committed.CompareAndSwap(known, index) {
			return
		}
	}
}

// whileHealthy runs a step on the store, unless it has failed. A step that fails pauses the FSM.
func (f *fsm) whileHealthy(step func() error) {
	// A recovery holds the lock for long.
	if f.paused() != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.paused() != nil {
		return
	}
	f.busy.start()
	defer f.busy.stop()
	if err := step(); err != nil {
		f.pause(err)
		return
	}
	f.progress.advance(f.applied)
}

func (f *fsm) pause(cause error) {
	if f.ctx.Err() == nil {
		f.logger.Error("storage failed; this node applies nothing until it recovers", "error", cause)
	}
	f.failure.Store(&cause)
	f.failures.Add(1)
	wake.Up(f.failed)
}

func (f *fsm) paused() error {
	if failure := f.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (f *fsm) applyThrough(index uint64) error {
	for f.applied < index {
		var entry hashiraft.Log
		if err := f.disk.GetLog(f.applied+1, &entry); err != nil {
			return fmt.Errorf("cannot read entry %d of the Raft log in %s: %w", f.applied+1, f.disk.Dir, err)
		}
		if err := f.applyOne(&entry); err != nil {
			return err
		}
	}
	return nil
}

func (f *fsm) applyOne(entry *hashiraft.Log) error {
	switch entry.Type {
	case hashiraft.LogConfiguration:
		// A snapshot may be taken here, and an engine behind the snapshot would be rebuilt.
		if err := f.store.Apply(f.ctx, entry.Index, nil); err != nil {
			return err
		}
	case hashiraft.LogCommand:
		data, _, err := unseal(entry.Data)
		if err != nil {
			return fmt.Errorf("entry %d of the Raft log in %s: %w", entry.Index, f.disk.Dir, err)
		}
		started := time.Now()
		err = f.store.Apply(f.ctx, entry.Index, data)
		f.applying.Add(uint64(time.Since(started)))
		f.entries.Add(1)
		switch {
		case err == nil:
			f.verdicts.put(entry.Index, acceptedEntry)
		case errors.Is(err, core.ErrStaleEntry):
			f.verdicts.put(entry.Index, staleEntry)
		default:
			return err
		}
		f.bytes.Add(int64(len(data)))
	}
	f.setApplied(entry.Index)
	return nil
}

func (f *fsm) setApplied(index uint64) {
	f.applied = index
	f.digests.put(index, f.store.Digest())
}

// prepare works on a store that has every entry committed so far.
func (f *fsm) prepare(writes []core.Write) (entry []byte, outcomes []core.Outcome, err error) {
	err = errRecovering
	f.whileHealthy(func() error {
		if err := f.applyThrough(f.committed.Load()); err != nil {
			return err
		}
		// A write that is slow to work out would be as slow on another leader, so that is no stall.
		f.busy.stop()
		entry, outcomes, err = f.store.Prepare(writes, time.Now())
		return nil
	})
	return entry, outcomes, err
}

var errRecovering = errors.New("the node's storage is recovering from a failure")

// Snapshot is refused while paused, which keeps the log that the recovery will need.
func (f *fsm) Snapshot() (hashiraft.FSMSnapshot, error) {
	var taken core.Snapshot
	f.whileHealthy(func() (err error) {
		if err = f.applyThrough(f.committed.Load()); err != nil {
			return err
		}
		// A store that is still being rebuilt has not failed.
		if taken, err = f.store.Snapshot(f.ctx); errors.Is(err, core.ErrUnavailable) {
			return nil
		}
		return err
	})
	if taken == nil {
		return nil, errRecovering
	}
	return fsmSnapshot{taken}, nil
}

type fsmSnapshot struct{ core.Snapshot }

func (s fsmSnapshot) Persist(sink hashiraft.SnapshotSink) error {
	_, err := s.WriteTo(sink)
	return err
}

func (s fsmSnapshot) Release() { s.Close() }

// Restore is called for a snapshot from the leader, which is on disk by now. So a failure
// is left to the recovery, and the library may go on to the entries that follow.
func (f *fsm) Restore(io.ReadCloser) error {
	f.logger.Info("catching up from the leader's snapshot")
	f.restoring.Store(true)
	defer f.restoring.Store(false)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.paused() != nil {
		return nil
	}
	if err := f.restoreIfBehind(); err != nil {
		f.pause(err)
		return nil
	}
	f.progress.advance(f.applied)
	return nil
}

func (f *fsm) restoreIfBehind() error {
	latest, err := f.disk.LatestSnapshot()
	if err != nil || latest.Index <= f.applied {
		return err
	}
	_, source, err := f.disk.Snapshots.Open(latest.ID)
	if err == nil {
		defer source.Close()
		err = f.store.Restore(f.ctx, source)
	}
	if err != nil {
		return fmt.Errorf("cannot restore the snapshot %s: %w", f.disk.SnapshotPath(latest.ID), err)
	}
	f.setApplied(max(latest.Index, f.store.AppliedIndex()))
	f.noteCommitted(f.applied)
	f.bytes.Store(0)
	return nil
}

// resume brings a store that was just opened to the newest state known to be committed.
func (f *fsm) resume() error {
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

// recover reopens a failed store and ends the pause.
func (f *fsm) recover() error {
	f.mu.Lock()
	f.restarts.Add(1)
	err := f.store.Recover(f.ctx)
	if err == nil {
		err = f.resume()
	}
	if err != nil {
		f.failure.Store(&err)
	} else {
		f.failure.Store(nil)
	}
	f.mu.Unlock()
	// The library may have skipped past an entry as the pause was ending.
	f.catchUp(f.committed.Load())
	return err
}
