package logstore

import (
	"errors"
	"fmt"
	"math"
	"sync"

	hashiraft "github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
)

// cachedEntries covers what replication and the FSM read back in steady state.
const cachedEntries = 32

// entryLog is hashicorp/raft's LogStore, over raft-wal. It keeps two promises that raft-wal does not.
//
// A change that fails has no effect on what readers see, and the next change works if the disk does. A WAL that has
// failed serves only reads; the next change first replaces it with one that is opened as after a crash, and cut back
// to what was acknowledged.
//
// The log continues the latest snapshot. A log that does not lead to that snapshot is obsolete: it reads as empty from
// the next change or start on, even while its files cannot be removed.
type entryLog struct {
	opener    *walOpener
	snapshots *Snapshots

	// changeMu is held through each change, and guards the next four fields.
	changeMu sync.Mutex
	failed   bool  // The WAL takes no more changes.
	obsolete bool  // The WAL holds entries that a snapshot has replaced.
	leadsTo  Point // The last snapshot that the log was found to lead to.
	closed   bool

	// viewMu guards what readers see. A writer also holds changeMu, and takes this one only when the disk is done.
	viewMu      sync.RWMutex
	wal         *wal.WAL
	first, last uint64
	// cache needs no clearing: the append that brings an index back into the range also replaces its slot.
	cache [cachedEntries]*hashiraft.Log
}

func openLog(opener *walOpener, snapshots *Snapshots) (*entryLog, error) {
	opened, err := opener.open(anyIndex)
	if err != nil {
		return nil, err
	}
	l := &entryLog{opener: opener, snapshots: snapshots, wal: opened}
	l.publish(nil)
	if err := l.hideIfObsolete(); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// IsMonotonic tells the library that the log can have no gaps, so that it removes the log when it installs a snapshot.
func (l *entryLog) IsMonotonic() bool { return true }

// Range returns the first and the last index, or 0, 0 for an empty log. It reads no file, and never fails.
func (l *entryLog) Range() (first, last uint64, err error) {
	l.viewMu.RLock()
	defer l.viewMu.RUnlock()
	return l.first, l.last, nil
}

// FirstIndex is 0 for an empty log.
func (l *entryLog) FirstIndex() (uint64, error) {
	first, _, err := l.Range()
	return first, err
}

// LastIndex is 0 for an empty log.
func (l *entryLog) LastIndex() (uint64, error) {
	_, last, err := l.Range()
	return last, err
}

// GetLog reads an entry. It does not wait for changes, and works while they fail.
func (l *entryLog) GetLog(index uint64, entry *hashiraft.Log) error {
	l.viewMu.RLock()
	cached := l.cache[index%cachedEntries]
	hit := cached != nil && cached.Index == index && l.first <= index && index <= l.last
	l.viewMu.RUnlock()
	if !hit {
		return l.readFromDisk(index, entry)
	}
	*entry = *cached
	return nil
}

func (l *entryLog) readFromDisk(index uint64, entry *hashiraft.Log) error {
	l.viewMu.RLock()
	defer l.viewMu.RUnlock()
	// raft-wal goes on serving truncated entries for as long as they are in its tail.
	if l.last == 0 || index < l.first || index > l.last {
		return hashiraft.ErrLogNotFound
	}
	if err := l.wal.GetLog(index, entry); err != nil {
		return err
	}
	return stripChecksum(index, entry)
}

// StoreLog appends one entry.
func (l *entryLog) StoreLog(entry *hashiraft.Log) error { return l.StoreLogs([]*hashiraft.Log{entry}) }

// StoreLogs appends entries, all or none. They must follow the last entry or, in an empty log, the snapshot.
func (l *entryLog) StoreLogs(entries []*hashiraft.Log) error {
	if len(entries) == 0 {
		return nil
	}
	l.changeMu.Lock()
	defer l.changeMu.Unlock()
	err := l.append(entries)
	if errors.Is(err, wal.ErrSealed) {
		// raft-wal failed to start the next segment, in the background. Reopening does that, or gives the reason.
		err = l.append(entries)
	}
	return err
}

func (l *entryLog) append(entries []*hashiraft.Log) error {
	if err := l.prepareChange(); err != nil {
		return err
	}
	if end := max(l.last, l.snapshots.point().Index); entries[0].Index > end+1 {
		return fmt.Errorf("entry %d would leave a gap in the Raft log, which ends at %d", entries[0].Index, end)
	}
	if err := l.wal.StoreLogs(withChecksums(entries)); err != nil {
		l.failed = true
		return err
	}
	l.publish(entries)
	return nil
}

// DeleteRange removes the entries from first to last, which must include the log's first entry or its last.
func (l *entryLog) DeleteRange(first, last uint64) error {
	l.changeMu.Lock()
	defer l.changeMu.Unlock()
	if err := l.prepareChange(); err != nil || l.last == 0 {
		return err
	}
	return l.deleteFromWAL(first, last)
}

func (l *entryLog) deleteFromWAL(first, last uint64) error {
	if err := l.wal.DeleteRange(first, last); err != nil {
		l.failed = true
		return err
	}
	l.obsolete, l.leadsTo = false, Point{}
	l.publish(nil)
	return nil
}

// prepareChange makes sure that the WAL accepts changes, and holds exactly what readers see.
func (l *entryLog) prepareChange() error {
	if l.closed {
		return wal.ErrClosed
	}
	// An unreadable entry must not block changes, because it takes a new snapshot and a truncation to get rid of it.
	_ = l.hideIfObsolete()
	if l.failed {
		if err := l.reopen(); err != nil {
			return fmt.Errorf("reopen the Raft log after a failed write: %w", err)
		}
	}
	if l.obsolete {
		return l.deleteFromWAL(1, math.MaxUint64-1)
	}
	return nil
}

// reopen replaces a failed WAL, which serves reads until the new one is ready.
func (l *entryLog) reopen() error {
	old := l.wal
	acknowledged, _ := old.LastIndex() // Only a closed WAL fails this.
	reopened, err := l.opener.open(acknowledged)
	if err != nil {
		return err
	}
	if last, _ := reopened.LastIndex(); last != acknowledged {
		_ = reopened.Close()
		return damaged(l.opener.tailPath(), "ends at entry %d, but had %d", last, acknowledged)
	}
	l.viewMu.Lock()
	l.wal = reopened
	l.viewMu.Unlock()
	l.failed = false
	return old.Close()
}

// hideIfObsolete empties the readers' view if the log ends before the latest snapshot, or disagrees with it.
func (l *entryLog) hideIfObsolete() error {
	snapshot := l.snapshots.point()
	if snapshot == l.leadsTo || l.last == 0 || l.first > snapshot.Index {
		return nil
	}
	if snapshot.Index <= l.last {
		var entry hashiraft.Log
		if err := l.GetLog(snapshot.Index, &entry); err != nil {
			// That is no reason to drop the entries after it.
			return damaged(l.opener.pathOf(snapshot.Index), "does not give entry %d (%w)", snapshot.Index, err)
		}
		if entry.Term == snapshot.Term {
			l.leadsTo = snapshot
			return nil
		}
	}
	l.obsolete = true
	l.viewMu.Lock()
	defer l.viewMu.Unlock()
	l.first, l.last = 0, 0
	return nil
}

// publish shows readers the WAL's range, and the entries that were just appended.
func (l *entryLog) publish(appended []*hashiraft.Log) {
	first, _ := l.wal.FirstIndex() // Only a closed WAL fails these.
	last, _ := l.wal.LastIndex()
	l.viewMu.Lock()
	defer l.viewMu.Unlock()
	l.first, l.last = first, last
	for _, entry := range appended {
		l.cache[entry.Index%cachedEntries] = entry
	}
}

func (l *entryLog) close() error {
	l.changeMu.Lock()
	defer l.changeMu.Unlock()
	l.viewMu.Lock()
	defer l.viewMu.Unlock()
	l.closed = true
	return l.wal.Close()
}
