// Package logstore is a node's Raft folder: the log, the small values kept beside it, and the snapshots.
// It is all that touches raft-wal and snapshot files. Start with [Open].
package logstore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/metadb"
	"github.com/hashicorp/raft-wal/segment"
	waltypes "github.com/hashicorp/raft-wal/types"
)

const (
	// DefaultSegmentSize is the size of each file of the log.
	DefaultSegmentSize = 16 << 20
	// cachedEntries covers what replication and the FSM read back in steady state.
	cachedEntries = 32
)

// Config describes a folder. Only Dir is required.
type Config struct {
	Dir         string
	SegmentSize int
	// NoSync acknowledges entries before they are on stable storage.
	NoSync bool
	Logger hclog.Logger
	// Files replaces the log's segment files in tests.
	Files waltypes.VFS
}

// Store is an open folder. It is hashicorp/raft's LogStore and StableStore.
type Store struct {
	*hashiraft.LogCache
	hashiraft.StableStore
	Snapshots *Snapshots
	Dir       string

	lock *flock.Flock
	wal  *wal.WAL
}

// Open locks a folder, or creates it, and finishes whatever a crash interrupted there.
func Open(config Config) (_ *Store, err error) {
	dir, logger := config.Dir, cmp.Or(config.Logger, hclog.NewNullLogger())
	s := &Store{Dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	logDir := s.logPath()
	defer func() {
		if errors.Is(err, os.ErrPermission) {
			err = fmt.Errorf("%w; the data folder and all in it must belong to the user who runs the node: see chown -R", err)
		}
	}()
	if err := os.MkdirAll(logDir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("the data folder is in use: another process has locked %s; stop that one first, or choose another --data-dir", s.lock.Path())
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("cannot open the Raft state in %s: %w", dir, err), s.Close())
		}
	}()

	// Without its list of segments, raft-wal would delete them all as strays.
	if !holdsAny(logDir, metadb.FileName) && (holdsAny(logDir, "*.wal") || holdsAny(s.SnapshotPath(""), "*-*-*")) {
		return nil, fmt.Errorf("the log is damaged: %s is missing; %s", filepath.Join(logDir, metadb.FileName), DamageCure)
	}
	files, size := config.Files, cmp.Or(config.SegmentSize, DefaultSegmentSize)
	if files == nil {
		files = &systemFiles{}
	}
	if config.NoSync {
		files = unsyncedFiles{files}
	} else {
		files = zeroedFiles{files, int64(size)}
	}
	filer := segment.NewFiler(logDir, patientFiles{files})
	list := segmentList{&systemList{}, filer}
	s.wal, err = wal.Open(logDir, wal.WithLogger(logger), wal.WithSegmentSize(size),
		wal.WithSegmentFiler(filer), wal.WithMetaStore(list))
	if err != nil {
		return nil, errors.Join(err, list.Close())
	}
	s.StableStore = s.wal
	if s.LogCache, err = hashiraft.NewLogCache(cachedEntries, checkedLog{s.wal}); err != nil {
		return nil, err
	}
	if s.Snapshots, err = openSnapshots(dir, logger); err != nil {
		return nil, err
	}
	return s, s.finishInterruptedSnapshot()
}

func holdsAny(dir, pattern string) bool {
	found, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
	return len(found) > 0
}

func (s *Store) Close() error {
	var err error
	if s.wal != nil {
		err = s.wal.Close()
	}
	return errors.Join(err, s.lock.Close())
}

// finishInterruptedSnapshot does what a crash kept the library from doing: it removes
// half snapshots, and a log that a snapshot from the leader has replaced.
func (s *Store) finishInterruptedSnapshot() error {
	snapshot, err := s.LatestSnapshot()
	if err != nil {
		return err
	}
	if err := s.removeHalfSnapshots(snapshot.Index); err != nil {
		return err
	}
	first, last, err := s.Range()
	if err != nil || last == 0 || first > snapshot.Index {
		return err
	}
	if snapshot.Index <= last {
		// An entry that cannot be read is no reason to drop those after it.
		var entry hashiraft.Log
		if err := s.GetLog(snapshot.Index, &entry); err != nil || entry.Term == snapshot.Term {
			return err
		}
	}
	return s.DeleteRange(first, last)
}

// removeHalfSnapshots takes out drafts, and older snapshots whose removal got only as far as their
// description. Windows leaves one of those if it was being sent to a follower at the time.
func (s *Store) removeHalfSnapshots(latestIndex uint64) error {
	entries, err := os.ReadDir(s.SnapshotPath(""))
	for _, entry := range entries {
		path := s.SnapshotPath(entry.Name())
		var term, index uint64
		_, misnamed := fmt.Sscanf(entry.Name(), "%d-%d-", &term, &index)
		if filepath.Ext(path) == ".tmp" || misnamed == nil && index < latestIndex && !holdsAny(path, "meta.json") {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

func (s *Store) logPath() string { return filepath.Join(s.Dir, "log") }

func (s *Store) SnapshotPath(id string) string { return filepath.Join(s.Dir, "snapshots", id) }

// LatestSnapshot has index 0 if there is none.
func (s *Store) LatestSnapshot() (*hashiraft.SnapshotMeta, error) {
	listed, err := s.Snapshots.List()
	if err != nil || len(listed) == 0 {
		return &hashiraft.SnapshotMeta{}, err
	}
	return listed[0], nil
}

// Snapshot returns the last entry in the latest snapshot, or index 0. It reads no file.
func (s *Store) Snapshot() Point { return *s.Snapshots.latest.Load() }

// Range is 0, 0 for an empty log.
func (s *Store) Range() (first, last uint64, err error) {
	if first, err = s.FirstIndex(); err != nil {
		return 0, 0, err
	}
	last, err = s.LastIndex()
	return first, last, err
}

// Point names one log entry and, by Raft's log matching property, all before it.
type Point = struct{ Index, Term uint64 }

func (s *Store) Holds(wanted Point) bool {
	var found hashiraft.Log
	return s.GetLog(wanted.Index, &found) == nil && found.Term == wanted.Term
}

// Load leaves into alone if nothing was saved under the key.
func (s *Store) Load(key string, into any) error {
	data, err := s.wal.Get([]byte(key))
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("cannot read the node's %s in %s: %w", key, s.Dir, err)
	}
	return nil
}

func (s *Store) Save(key string, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = s.wal.Set([]byte(key), data)
	}
	if err != nil {
		return fmt.Errorf("cannot save the node's %s in %s: %w", key, s.Dir, err)
	}
	return nil
}
