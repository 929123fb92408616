package logstore

import (
	"fmt"

	hashiraft "github.com/hashicorp/raft"
)

const DamageCure = "empty the data folder and let this node join its cluster again or, if it has none, restore a backup"

// CheckWhole reads what Raft will start from. The library would panic at a gap, and not notice a lost tail.
// durable is an index that the log is known to have reached.
func (s *Store) CheckWhole(snapshotIndex, durable uint64) error {
	first, last, err := s.Range()
	if err != nil {
		return err
	}
	switch {
	case first > snapshotIndex+1:
		return fmt.Errorf("the snapshot in %s is missing or damaged: the log starts at entry %d", s.SnapshotPath(""), first)
	case durable > max(last, snapshotIndex):
		return fmt.Errorf("the Raft log in %s is damaged: it ends at entry %d, but had %d", s.logPath(), last, durable)
	}
	return s.CheckEntries(snapshotIndex + 1)
}

// CheckEntries reads past the cache. Entries may be truncated meanwhile.
func (s *Store) CheckEntries(from uint64) error {
	_, last, err := s.Range()
	for index := max(from, 1); index <= last && err == nil; index++ {
		if err = (checkedLog{s.wal}).GetLog(index, &hashiraft.Log{}); err == nil {
			continue
		}
		if first, last, _ := s.Range(); index >= first && index <= last {
			return fmt.Errorf("entry %d of the Raft log in %s: %w", index, s.logPath(), err)
		}
		err = nil
	}
	return err
}

func (s *Store) CheckSnapshot() error {
	latest, err := s.LatestSnapshot()
	if err != nil || latest.Index == 0 {
		return err
	}
	// Opening verifies the checksum.
	_, source, err := s.Snapshots.Open(latest.ID)
	if err == nil {
		return source.Close()
	}
	if now, _ := s.LatestSnapshot(); now.ID != latest.ID {
		return nil // it has just been replaced
	}
	return fmt.Errorf("the snapshot %s is damaged: %w", s.SnapshotPath(latest.ID), err)
}
