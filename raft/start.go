package raft

import (
	"fmt"
)

// start runs before Raft does. It does not take the engine's word for its index.
func (f *fsm) start() error {
	snapshot, err := f.disk.latestSnapshot()
	if err != nil {
		return err
	}
	first, last, err := f.disk.logRange()
	if err != nil {
		return err
	}
	if err := f.disk.checkWhole(snapshot.Index); err != nil {
		return fmt.Errorf("%w; %s", err, damageCure)
	}
	if err := f.disk.checkSnapshot(); err != nil {
		if f.store.AppliedIndex() < snapshot.Index {
			return fmt.Errorf("%w; %s", err, damageCure)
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

	committed, err := f.disk.knownCommitted(first, last)
	if err != nil {
		return err
	}
	f.noteCommitted(committed)
	return f.resume()
}
