package logstore

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	hashiraft "github.com/hashicorp/raft"
)

// DamageAdvice tells the operator what to do. It ends each message about a damaged folder.
const DamageAdvice = "move the data folder aside and let this node join its cluster again or, " +
	"if it has none, run `keelson rebuild` or restore a backup"

// ErrDamaged is matched by an error of Open that no retry can cure.
var ErrDamaged = errors.New("the Raft folder is damaged")

// damaged says what is wrong with a file, and what to do about it.
func damaged(path, format string, args ...any) error {
	return fmt.Errorf("%w: %s %w; %s", ErrDamaged, path, fmt.Errorf(format, args...), DamageAdvice)
}

// checkLostSnapshot refuses a snapshot whose metadata cannot be read, unless the log still holds its entries. The
// library would skip such a snapshot, and the node would start without them.
func (s *Store) checkLostSnapshot() error {
	folders, err := snapshotFolders(s.Snapshots.dir)
	first, _, _ := s.Range()
	latest := s.Snapshot().Index
	for _, folder := range folders {
		covered := first <= latest+1 && s.Holds(folder.Point)
		if !folder.draft && folder.Index > latest && !covered {
			return damaged(filepath.Join(s.SnapshotPath(folder.name), snapshotMeta), "is missing or cannot be read")
		}
	}
	return err
}

// CheckWhole reads what Raft will start from. The library would panic at a gap, and not notice a lost tail.
// durable is an index that the log is known to have reached.
func (s *Store) CheckWhole(snapshotIndex, durable uint64) error {
	first, last, _ := s.Range()
	switch {
	case first > snapshotIndex+1:
		return fmt.Errorf("the snapshot in %s is missing or damaged: the log starts at entry %d",
			s.SnapshotPath(""), first)
	case durable > max(last, snapshotIndex):
		return fmt.Errorf("the Raft log is damaged: %s ends at entry %d, but had %d",
			s.opener.tailPath(), last, durable)
	}
	return s.CheckEntries(snapshotIndex + 1)
}

// CheckEntries reads every entry from an index on, bypassing the cache. Entries may be truncated meanwhile.
func (s *Store) CheckEntries(from uint64) error {
	_, end, _ := s.Range()
	for index := max(from, 1); index <= end; index++ {
		if s.readFromDisk(index, &hashiraft.Log{}) == nil {
			continue
		}
		if err := s.recheckEntry(index); err != nil {
			return fmt.Errorf("entry %d of the Raft log in %s: %w", index, s.opener.pathOf(index), err)
		}
	}
	return nil
}

// recheckEntry reads an entry while no truncation is under way. One that has been truncated is not at fault.
func (s *Store) recheckEntry(index uint64) error {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	if index < s.first || index > s.last {
		return nil
	}
	return s.readFromDisk(index, &hashiraft.Log{})
}

// CheckSnapshot verifies the latest snapshot's checksum.
func (s *Store) CheckSnapshot() error {
	id := s.Snapshots.latest.Load().ID
	if id == "" {
		return nil
	}
	_, source, err := s.Snapshots.Open(id)
	if err == nil {
		return source.Close()
	}
	if s.Snapshots.latest.Load().ID != id {
		return nil // It has just been replaced.
	}
	var named *fs.PathError
	if !errors.As(err, &named) {
		err = fmt.Errorf("%s does not match %s: %w",
			filepath.Join(s.SnapshotPath(id), snapshotState), snapshotMeta, err)
	}
	return fmt.Errorf("the snapshot is damaged: %w", err)
}
