package fsm

import (
	"context"
	"fmt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// Attach gives the FSM its store, and checks the store's applied index against the log and the snapshot.
//
// logEnd is the last index of the log that filled the engine. If the engine is ahead of that, it may hold the only
// copy of some writes, so Attach calls mayErase. It erases the engine only if that returns nil.
func (f *FSM) Attach(ctx context.Context, store core.Replica, logEnd uint64, mayErase func(index uint64) error) error {
	f.store = store
	disk := f.config.Disk
	if err := CheckLog(disk); err != nil {
		return fmt.Errorf("%w; %s", err, logstore.DamageAdvice)
	}
	index := store.AppliedIndex()
	if err := disk.CheckSnapshot(); err != nil {
		if index < disk.Snapshot().Index {
			return fmt.Errorf("%w; %s", err, logstore.DamageAdvice)
		}
		f.config.Logger.Error("the engine is whole, so a new snapshot will replace a damaged one", "error", err)
		f.bytes.Store(snapshotNow)
	}
	if Covers(disk, logEnd, index) {
		return nil
	}
	if err := mayErase(index); err != nil {
		return err
	}
	f.config.Logger.Warn("rebuilding the engine, which is ahead of a Raft log that is not synced",
		"engineIndex", index, "logIndex", logEnd)
	return store.Reset(ctx)
}

// Resume brings the store to the newest state that this node knows to be committed.
func (f *FSM) Resume() error {
	first, last, err := f.config.Disk.Range()
	if err != nil {
		return err
	}
	committed, err := knownCommitted(f.config.Disk, first, last)
	if err != nil {
		return err
	}
	f.noteCommitted(committed)
	return f.replay()
}

// CheckLog verifies that the log continues the snapshot, is readable, and reaches the index under DurableKey.
func CheckLog(d *logstore.Store) error {
	var durable uint64
	if err := d.Load(DurableKey, &durable); err != nil {
		return err
	}
	return d.CheckWhole(d.Snapshot().Index, durable)
}

// Covers reports whether the state at an index can be rebuilt from a folder's snapshot and its log up to logEnd.
func Covers(d *logstore.Store, logEnd, index uint64) bool {
	if index <= max(logEnd, d.Snapshot().Index) {
		return true
	}
	info, err := InspectSnapshot(d)
	return err == nil && index <= info.Index
}

// InspectSnapshot reads all of the latest snapshot, if there is one. The snapshot may hold more entries than
// the library's index for it says, because commit notices take the FSM ahead of the library.
func InspectSnapshot(d *logstore.Store) (info storefmt.SnapshotInfo, err error) {
	latest, err := d.LatestSnapshot()
	if err != nil || latest.Index == 0 {
		return info, err
	}
	_, source, err := d.Snapshots.Open(latest.ID)
	if err != nil {
		return info, err
	}
	defer source.Close()
	return storefmt.InspectSnapshot(source)
}
