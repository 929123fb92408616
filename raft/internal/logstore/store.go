// Package logstore is a node's Raft folder: the log, the small values kept beside it, and the snapshots.
// It is all that touches raft-wal and snapshot files. Start with [Open].
//
//	lock                   held while the folder is open
//	log/*.wal              the log's segments (log.go; recover.go opens them)
//	log/wal-meta.db        the list of segments, and the small values (metafile.go)
//	snapshots/TERM-INDEX-* the latest snapshot (snapshots.go)
//
// A change that succeeds survives a power cut. A change that fails is not seen by readers, and can be tried again
// without a restart; if a crash comes first, it may turn out to have been made, but never in part.
// Whatever Open finds is durable by the time it returns.
package logstore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"
	"github.com/hashicorp/raft-wal/metadb"
	waltypes "github.com/hashicorp/raft-wal/types"
)

// DefaultSegmentSize is the size of each file of the log.
const DefaultSegmentSize = 16 << 20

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
	*entryLog
	Snapshots *Snapshots
	Dir       string

	lock *flock.Flock
	meta *metaFile
}

var (
	_ hashiraft.LogStore          = (*Store)(nil)
	_ hashiraft.MonotonicLogStore = (*Store)(nil)
	_ hashiraft.StableStore       = (*Store)(nil)
)

// Open locks a folder, or creates it, and finishes whatever a crash interrupted there.
func Open(config Config) (_ *Store, err error) {
	defer func() {
		if errors.Is(err, os.ErrPermission) {
			err = fmt.Errorf("%w; the data folder and all in it must belong to the user who runs the node: "+
				"see chown -R", err)
		}
	}()
	s := &Store{Dir: config.Dir, lock: flock.New(filepath.Join(config.Dir, "lock"))}
	if err := os.MkdirAll(s.logPath(), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	if !locked {
		return nil, inUse(s.lock.Path())
	}
	if err := s.open(config); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the Raft state in %s: %w", s.Dir, err), s.Close())
	}
	return s, nil
}

func inUse(path string) error {
	return fmt.Errorf("the data folder is in use: another process has locked %s; "+
		"stop that one first, or choose another --data-dir", path)
}

func (s *Store) open(config Config) (err error) {
	logger := cmp.Or(config.Logger, hclog.NewNullLogger())
	if s.Snapshots, err = openSnapshots(s.Dir, logger); err != nil {
		return err
	}
	if err := syncParents(s.logPath()); err != nil {
		return err
	}
	metaPath := filepath.Join(s.logPath(), metadb.FileName)
	if !exists(metaPath) {
		if holdsAny(s.logPath(), "*.wal") || holdsAny(s.SnapshotPath(""), "*-*-*") {
			return damaged(metaPath, "is missing")
		}
		if err := createMetaFile(metaPath); err != nil {
			return err
		}
	}
	if s.meta, err = openMetaFile(metaPath); err != nil {
		return err
	}
	opener := &walOpener{
		dir: s.logPath(), files: config.Files, meta: s.meta,
		segmentSize: cmp.Or(config.SegmentSize, DefaultSegmentSize), noSync: config.NoSync, logger: logger,
	}
	if opener.files == nil {
		opener.files = &systemFiles{}
	}
	if s.entryLog, err = openLog(opener, s.Snapshots); err != nil {
		return err
	}
	if err := s.checkLostSnapshot(); err != nil {
		return err
	}
	s.Snapshots.removeLeftovers()
	return nil
}

// exists is also true if it cannot tell, so that the next use of the file gives the reason.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func holdsAny(dir, pattern string) bool {
	found, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
	return len(found) > 0
}

// Close releases the folder.
func (s *Store) Close() error {
	var err error
	if s.entryLog != nil {
		err = s.close()
	}
	if s.meta != nil {
		err = errors.Join(err, s.meta.close())
	}
	return errors.Join(err, s.lock.Close())
}

func (s *Store) logPath() string { return filepath.Join(s.Dir, "log") }

// SnapshotPath returns a snapshot's folder, or for "" the folder of them all.
func (s *Store) SnapshotPath(id string) string { return filepath.Join(s.Dir, snapshotsDir, id) }

// LatestSnapshot has index 0 if there is none. It reads no file, and never fails.
func (s *Store) LatestSnapshot() (*hashiraft.SnapshotMeta, error) {
	return new(*s.Snapshots.latest.Load()), nil
}

// Snapshot returns the last entry in the latest snapshot, or index 0. It reads no file.
func (s *Store) Snapshot() Point { return s.Snapshots.point() }

// Point names one log entry and, by Raft's log matching property, all before it.
type Point = struct{ Index, Term uint64 }

// Holds reports whether the log has that entry.
func (s *Store) Holds(wanted Point) bool {
	var found hashiraft.Log
	return s.GetLog(wanted.Index, &found) == nil && found.Term == wanted.Term
}
