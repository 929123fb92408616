package raft

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/metadb"
	"github.com/hashicorp/raft-wal/segment"
)

const (
	segmentSize = 16 << 20
	// cachedEntries covers what replication and the FSM read back in steady state.
	cachedEntries = 32
	appendPause   = 100 * time.Millisecond
)

// disk is a node's Raft folder: the log, the small values kept beside it, and the snapshots.
type disk struct {
	dir       string
	lock      *flock.Flock
	wal       *wal.WAL
	logs      *watchedLog
	snapshots *hashiraft.FileSnapshotStore
}

func openDisk(config *Config, logger hclog.Logger) (_ *disk, err error) {
	dir := config.Dir
	d := &disk{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	logDir := d.logPath()
	defer func() {
		if errors.Is(err, os.ErrPermission) {
			err = fmt.Errorf("%w; the data folder and all in it must belong to the user who runs the node: see chown -R", err)
		}
	}()
	if err := os.MkdirAll(logDir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("the data folder is in use: another process has locked %s; stop that one first, or choose another --data-dir", d.lock.Path())
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("cannot open the Raft state in %s: %w", dir, err), d.close())
		}
	}()

	// Without its list of segments, raft-wal would delete them all as strays.
	if !holdsAny(logDir, metadb.FileName) && (holdsAny(logDir, "*.wal") || holdsAny(d.snapshotPath(""), "*-*-*")) {
		return nil, fmt.Errorf("the log is damaged: %s is missing; %s", filepath.Join(logDir, metadb.FileName), damageCure)
	}
	files, size := config.files, cmp.Or(config.segmentSize, segmentSize)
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
	d.wal, err = wal.Open(logDir, wal.WithLogger(logger), wal.WithSegmentSize(size),
		wal.WithSegmentFiler(filer), wal.WithMetaStore(list))
	if err != nil {
		return nil, errors.Join(err, list.Close())
	}
	cache, err := hashiraft.NewLogCache(cachedEntries, checkedLog{d.wal})
	if err != nil {
		return nil, err
	}
	d.logs = &watchedLog{LogCache: cache}
	if d.snapshots, err = hashiraft.NewFileSnapshotStoreWithLogger(dir, 1, logger); err != nil {
		return nil, err
	}
	return d, d.finishInterruptedSnapshot()
}

func holdsAny(dir, pattern string) bool {
	found, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
	return len(found) > 0
}

func (d *disk) close() error {
	var err error
	if d.wal != nil {
		err = d.wal.Close()
	}
	return errors.Join(err, d.lock.Close())
}

// finishInterruptedSnapshot does what a crash kept the library from doing: it removes
// half snapshots, and a log that a snapshot from the leader has replaced.
func (d *disk) finishInterruptedSnapshot() error {
	snapshot, err := d.latestSnapshot()
	if err != nil {
		return err
	}
	if err := d.removeHalfSnapshots(snapshot.Index); err != nil {
		return err
	}
	first, last, err := d.logRange()
	if err != nil || last == 0 || first > snapshot.Index {
		return err
	}
	if snapshot.Index <= last {
		// An entry that cannot be read is no reason to drop those after it.
		var entry hashiraft.Log
		if err := d.logs.GetLog(snapshot.Index, &entry); err != nil || entry.Term == snapshot.Term {
			return err
		}
	}
	return d.logs.DeleteRange(first, last)
}

// removeHalfSnapshots takes out drafts, and older snapshots whose removal got only as far as their
// description. Windows leaves one of those if it was being sent to a follower at the time.
func (d *disk) removeHalfSnapshots(latestIndex uint64) error {
	entries, err := os.ReadDir(d.snapshotPath(""))
	for _, entry := range entries {
		path := d.snapshotPath(entry.Name())
		var term, index uint64
		_, misnamed := fmt.Sscanf(entry.Name(), "%d-%d-", &term, &index)
		if filepath.Ext(path) == ".tmp" || misnamed == nil && index < latestIndex && !holdsAny(path, "meta.json") {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

func (d *disk) logPath() string { return filepath.Join(d.dir, "log") }

func (d *disk) snapshotPath(id string) string { return filepath.Join(d.dir, "snapshots", id) }

// latestSnapshot has index 0 if there is none.
func (d *disk) latestSnapshot() (*hashiraft.SnapshotMeta, error) {
	listed, err := d.snapshots.List()
	if err != nil || len(listed) == 0 {
		return &hashiraft.SnapshotMeta{}, err
	}
	return listed[0], nil
}

func (d *disk) logRange() (first, last uint64, err error) {
	if first, err = d.logs.FirstIndex(); err != nil {
		return 0, 0, err
	}
	last, err = d.logs.LastIndex()
	return first, last, err
}

// point names one log entry and, by Raft's log matching property, all before it.
type point = struct{ Index, Term uint64 }

func (d *disk) holds(wanted point) bool {
	var found hashiraft.Log
	return d.logs.GetLog(wanted.Index, &found) == nil && found.Term == wanted.Term
}

// load leaves into alone if nothing was saved under the key.
func (d *disk) load(key string, into any) error {
	data, err := d.wal.Get([]byte(key))
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("cannot read the node's %s in %s: %w", key, d.dir, err)
	}
	return nil
}

func (d *disk) save(key string, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = d.wal.Set([]byte(key), data)
	}
	if err != nil {
		return fmt.Errorf("cannot save the node's %s in %s: %w", key, d.dir, err)
	}
	return nil
}
