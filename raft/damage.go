package raft

import (
	"errors"
	"fmt"

	hashiraft "github.com/hashicorp/raft"
)

const damageCure = "empty the data folder and let this node join its cluster again or, if it has none, restore a backup"

// checkWhole reads what Raft will start from. The library would panic at a gap, and not notice a lost tail.
func (d *disk) checkWhole(snapshotIndex uint64) error {
	first, last, err := d.logRange()
	var durable uint64
	if err = errors.Join(err, d.load(durableKey, &durable)); err != nil {
		return err
	}
	switch {
	case first > snapshotIndex+1:
		return fmt.Errorf("the snapshot in %s is missing or damaged: the log starts at entry %d", d.snapshotPath(""), first)
	case durable > max(last, snapshotIndex):
		return fmt.Errorf("the Raft log in %s is damaged: it ends at entry %d, but had %d", d.logPath(), last, durable)
	}
	return d.checkEntries(snapshotIndex + 1)
}

// checkEntries reads past the cache. Entries may be truncated meanwhile.
func (d *disk) checkEntries(from uint64) error {
	_, last, err := d.logRange()
	for index := max(from, 1); index <= last && err == nil; index++ {
		if err = (checkedLog{d.wal}).GetLog(index, &hashiraft.Log{}); err == nil {
			continue
		}
		if first, last, _ := d.logRange(); index >= first && index <= last {
			return fmt.Errorf("entry %d of the Raft log in %s: %w", index, d.logPath(), err)
		}
		err = nil
	}
	return err
}

func (d *disk) checkSnapshot() error {
	latest, err := d.latestSnapshot()
	if err != nil || latest.Index == 0 {
		return err
	}
	// Opening verifies the checksum.
	_, source, err := d.snapshots.Open(latest.ID)
	if err == nil {
		return source.Close()
	}
	if now, _ := d.latestSnapshot(); now.ID != latest.ID {
		return nil // it has just been replaced
	}
	return fmt.Errorf("the snapshot %s is damaged: %w", d.snapshotPath(latest.ID), err)
}
