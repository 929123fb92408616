package raft

import (
	"errors"
	"fmt"

	hashiraft "github.com/hashicorp/raft"
)

const damageCure = "empty the data folder and let this node join its cluster again or, if it has none, restore a backup"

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

	var committed, durable uint64
	if err := errors.Join(f.disk.load(committedKey, &committed), f.disk.load(durableKey, &durable)); err != nil {
		return err
	}
	committed = max(committed, durable)
	for index := last; index >= max(first, 1); index-- {
		var entry hashiraft.Log
		if f.disk.logs.GetLog(index, &entry) == nil && entry.Type == hashiraft.LogCommand {
			_, known, _ := unseal(entry.Data) // applying the entry will report its fault
			committed = max(committed, known)
			break
		}
	}
	f.noteCommitted(min(committed, last))
	return f.resume()
}
