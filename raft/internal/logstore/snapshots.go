package logstore

import (
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"
)

// Snapshots is hashicorp/raft's SnapshotStore, which also remembers where the latest snapshot ends.
type Snapshots struct {
	*hashiraft.FileSnapshotStore
	latest atomic.Pointer[Point]
}

func openSnapshots(dir string, logger hclog.Logger) (*Snapshots, error) {
	files, err := hashiraft.NewFileSnapshotStoreWithLogger(dir, 1, logger)
	if err != nil {
		return nil, err
	}
	s := &Snapshots{FileSnapshotStore: files}
	s.latest.Store(&Point{})
	return s, s.findLatest()
}

func (s *Snapshots) findLatest() error {
	listed, err := s.List()
	if len(listed) > 0 {
		s.latest.Store(&Point{listed[0].Index, listed[0].Term})
	}
	return err
}

// Create begins a snapshot, which counts once its sink is closed.
func (s *Snapshots) Create(version hashiraft.SnapshotVersion, index, term uint64,
	members hashiraft.Configuration, membersIndex uint64, transport hashiraft.Transport,
) (hashiraft.SnapshotSink, error) {
	sink, err := s.FileSnapshotStore.Create(version, index, term, members, membersIndex, transport)
	if err != nil {
		return nil, err
	}
	return snapshotSink{sink, s}, nil
}

type snapshotSink struct {
	hashiraft.SnapshotSink
	snapshots *Snapshots
}

func (s snapshotSink) Close() error {
	if err := s.SnapshotSink.Close(); err != nil {
		return err
	}
	return s.snapshots.findLatest()
}
