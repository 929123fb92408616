package logstore

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"
)

// The library's names. Each snapshot is a folder TERM-INDEX-TIME with these two files.
const (
	snapshotsDir  = "snapshots"
	snapshotMeta  = "meta.json"
	snapshotState = "state.bin"
)

// Snapshots is hashicorp/raft's SnapshotStore, and keeps one snapshot. The library's own store writes the files.
// This one adds that a snapshot counts if and only if its sink's Close succeeded, and that it is durable by then.
type Snapshots struct {
	dir    string
	files  *hashiraft.FileSnapshotStore
	logger hclog.Logger

	finishMu sync.Mutex // A snapshot from the leader and a local one can finish together.
	latest   atomic.Pointer[hashiraft.SnapshotMeta]
}

func openSnapshots(raftDir string, logger hclog.Logger) (*Snapshots, error) {
	// The library removes no snapshot: it would report a failure to do so as a failure of the new one.
	files, err := hashiraft.NewFileSnapshotStoreWithLogger(raftDir, math.MaxInt, logger)
	if err != nil {
		return nil, err
	}
	s := &Snapshots{dir: filepath.Join(raftDir, snapshotsDir), files: files, logger: logger}
	listed, err := files.List()
	if err != nil {
		return nil, err
	}
	s.latest.Store(&hashiraft.SnapshotMeta{})
	if len(listed) > 0 {
		s.latest.Store(listed[0])
	}
	return s, syncDir(s.dir) // A process that was killed may have got no further than the rename.
}

func (s *Snapshots) point() Point {
	latest := s.latest.Load()
	return Point{latest.Index, latest.Term}
}

// List returns the latest snapshot, if there is one. It reads no file.
func (s *Snapshots) List() ([]*hashiraft.SnapshotMeta, error) {
	latest := *s.latest.Load()
	if latest.ID == "" {
		return nil, nil
	}
	return []*hashiraft.SnapshotMeta{&latest}, nil
}

// Open verifies a snapshot's checksum, and returns its content.
func (s *Snapshots) Open(id string) (*hashiraft.SnapshotMeta, io.ReadCloser, error) {
	return s.files.Open(id)
}

// Create begins a snapshot, which counts once its sink is closed.
func (s *Snapshots) Create(version hashiraft.SnapshotVersion, index, term uint64,
	members hashiraft.Configuration, membersIndex uint64, transport hashiraft.Transport,
) (hashiraft.SnapshotSink, error) {
	sink, err := s.files.Create(version, index, term, members, membersIndex, transport)
	if err != nil {
		s.removeIf(func(f snapshotFolder) bool { return f.draft && f.Point == Point{index, term} })
		return nil, err
	}
	return &snapshotSink{SnapshotSink: sink, snapshots: s}, nil
}

// snapshotSink leaves no draft behind. The library's does if the disk is full.
type snapshotSink struct {
	hashiraft.SnapshotSink
	snapshots *Snapshots
	done      bool
}

func (k *snapshotSink) draftPath() string { return filepath.Join(k.snapshots.dir, k.ID()+draftSuffix) }

func (k *snapshotSink) Cancel() error {
	if k.done {
		return nil
	}
	k.done = true
	_ = k.SnapshotSink.Cancel() // It fails if it cannot finish the file that it is about to remove.
	return os.RemoveAll(k.draftPath())
}

func (k *snapshotSink) Close() error {
	if k.done {
		return nil
	}
	// The library syncs the draft's two files, but not their names.
	if err := syncDir(k.draftPath()); err != nil {
		return errors.Join(err, k.Cancel())
	}
	k.done = true
	s := k.snapshots
	s.finishMu.Lock()
	defer s.finishMu.Unlock()
	err := k.SnapshotSink.Close()
	if err == nil {
		err = s.adopt(k.ID())
	}
	if err != nil {
		return errors.Join(err, k.withdraw())
	}
	return nil
}

// withdraw removes a snapshot whose Close failed, perhaps after it got its name. It first makes it a draft again,
// durably, because a crash must not leave half a snapshot that passes for the latest.
func (k *snapshotSink) withdraw() error {
	s := k.snapshots
	if named := filepath.Join(s.dir, k.ID()); exists(named) && !exists(k.draftPath()) {
		if err := os.Rename(named, k.draftPath()); err != nil {
			return err
		}
		if err := syncDir(s.dir); err != nil {
			return err
		}
	}
	return os.RemoveAll(k.draftPath())
}

// adopt makes a finished snapshot the latest, unless there is a later one, and removes those that are superseded.
func (s *Snapshots) adopt(id string) error {
	listed, err := s.files.List()
	if err != nil {
		return err
	}
	for _, found := range listed {
		if found.ID != id {
			continue
		}
		latest := s.latest.Load()
		if cmp.Or(cmp.Compare(found.Term, latest.Term), cmp.Compare(found.Index, latest.Index)) >= 0 {
			latest = found
			s.latest.Store(found)
		}
		s.removeIf(func(f snapshotFolder) bool { return !f.draft && f.name != latest.ID && f.Index <= latest.Index })
		return nil
	}
	return fmt.Errorf("cannot read %s back", filepath.Join(s.dir, id, snapshotMeta))
}

// removeLeftovers removes drafts, and older snapshots that were only partly removed and so lack their metadata.
// Windows leaves one of those if it was being sent to a follower at the time.
func (s *Snapshots) removeLeftovers() {
	s.removeIf(func(f snapshotFolder) bool {
		return f.draft || f.Index < s.point().Index && !exists(filepath.Join(s.dir, f.name, snapshotMeta))
	})
}

// removeIf only logs a failure. What stays is harmless, and goes with the next snapshot or start.
func (s *Snapshots) removeIf(unwanted func(snapshotFolder) bool) {
	folders, err := snapshotFolders(s.dir)
	for _, folder := range folders {
		if unwanted(folder) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, folder.name)))
		}
	}
	if err != nil {
		s.logger.Warn("cannot remove a snapshot that is no longer needed", "error", err)
	}
}

// snapshotFolder is what a folder's name says of the snapshot in it.
type snapshotFolder struct {
	Point
	name  string
	draft bool
}

func snapshotFolders(dir string) ([]snapshotFolder, error) {
	entries, err := os.ReadDir(dir)
	var folders []snapshotFolder
	for _, entry := range entries {
		folder := snapshotFolder{name: entry.Name(), draft: strings.HasSuffix(entry.Name(), draftSuffix)}
		if _, err := fmt.Sscanf(folder.name, "%d-%d-", &folder.Term, &folder.Index); err == nil && entry.IsDir() {
			folders = append(folders, folder)
		}
	}
	return folders, err
}
