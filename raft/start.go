package raft

import (
	"fmt"

	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// start runs before Raft does. It does not take the engine's word for its index.
func (f *fsm) start() error {
	snapshot, err := f.disk.LatestSnapshot()
	if err != nil {
		return err
	}
	first, last, err := f.disk.Range()
	if err != nil {
		return err
	}
	var durable uint64
	if err := f.disk.Load(durableKey, &durable); err != nil {
		return err
	}
	if err := f.disk.CheckWhole(snapshot.Index, durable); err != nil {
		return fmt.Errorf("%w; %s", err, logstore.DamageCure)
	}
	if err := f.disk.CheckSnapshot(); err != nil {
		if f.store.AppliedIndex() < snapshot.Index {
			return fmt.Errorf("%w; %s", err, logstore.DamageCure)
		}
		f.logger.Error("the engine is whole, so a new snapshot will replace a damaged one", "error", err)
		f.bytes.Store(snapshotNow)
	}
	if index := f.store.AppliedIndex(); index > max(last, snapshot.Index) {
		f.logger.Warn("rebuilding the engine, which is ahead of the Raft log", "engineIndex", index, "logIndex", last)
		if err := f.store.Reset(f.ctx); err != nil {
			return err
		}
	}

	committed, err := knownCommitted(f.disk, first, last)
	if err != nil {
		return err
	}
	f.noteCommitted(committed)
	return f.resume()
}
