package logstore

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/segment"
	waltypes "github.com/hashicorp/raft-wal/types"
)

// walOpener opens raft-wal on whatever a crash or a failed change has left. It is the log's one way to recover.
type walOpener struct {
	dir         string
	files       waltypes.VFS
	meta        *metaFile
	segmentSize int
	noSync      bool
	logger      hclog.Logger
}

// anyIndex is the limit for a start, which cannot know how much was acknowledged.
const anyIndex = math.MaxUint64

// open returns a WAL that has no entry after limit, and that has all the others on stable storage.
func (o *walOpener) open(limit uint64) (*wal.WAL, error) {
	if err := o.meta.undoFailedCommit(); err != nil {
		return nil, err
	}
	files := &segmentFiles{VFS: o.files, meta: o.meta, noSync: o.noSync, size: int64(o.segmentSize)}
	filer := segment.NewFiler(o.dir, files)
	list := o.meta.committed.Load().list
	if err := o.checkUnlisted(filer, list); err != nil {
		return nil, err
	}
	if err := syncDir(o.dir); err != nil {
		return nil, err
	}
	for _, info := range list.Segments {
		var err error
		if info.SealTime.IsZero() {
			files.tail, err = o.recoverTail(info, limit)
		} else {
			err = o.recoverSealed(filer, info)
		}
		if err != nil {
			return nil, err
		}
	}
	if files.tail.indexStart != 0 {
		if err := o.meta.CommitState(withNextTail(list, files.tail)); err != nil {
			return nil, err
		}
	}
	opened, err := wal.Open(o.dir, wal.WithLogger(o.logger), wal.WithSegmentSize(o.segmentSize),
		wal.WithSegmentFiler(filer), wal.WithMetaStore(o.meta))
	if errors.Is(err, waltypes.ErrCorrupt) {
		return nil, damaged(o.tailPath(), "cannot be read (%v)", err)
	}
	return opened, err
}

// checkUnlisted refuses segments that are newer than the list, which raft-wal would delete as leftovers.
func (o *walOpener) checkUnlisted(filer *segment.Filer, list waltypes.PersistentState) error {
	found, err := filer.List()
	if errors.Is(err, waltypes.ErrCorrupt) {
		return damaged(o.dir, "holds a .wal file whose name is not a segment's")
	}
	for id, base := range found {
		if id >= list.NextSegmentID {
			return damaged(o.meta.path, "is older than %s", o.path(waltypes.SegmentInfo{ID: id, BaseIndex: base}))
		}
	}
	return err
}

// recoverSealed checks that a segment is there from its header to its index.
// It syncs it too, because a node that ran with NoSync has not.
func (o *walOpener) recoverSealed(filer *segment.Filer, info waltypes.SegmentInfo) error {
	path := o.path(info)
	stat, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return damaged(path, "is missing")
	} else if err != nil {
		return err
	}
	if need := int64(info.IndexStart + indexSlotSize*(info.MaxIndex-info.BaseIndex+1)); stat.Size() < need {
		return damaged(path, "is cut short: it has %d of its %d bytes", stat.Size(), need)
	}
	reader, err := filer.Open(info)
	if errors.Is(err, waltypes.ErrCorrupt) || errors.Is(err, io.EOF) {
		return damaged(path, "does not start as this segment should")
	} else if err != nil {
		return err
	}
	return errors.Join(reader.Close(), resyncPath(path, 0, 0))
}

// recoverTail finds how much of the tail counts, and makes that much durable.
func (o *walOpener) recoverTail(info waltypes.SegmentInfo, limit uint64) (tailExtent, error) {
	path, name := o.path(info), segment.FileName(info)
	allocated := string(o.meta.committed.Load().values[allocatedKey]) == name
	data, err := os.ReadFile(path)
	missing, short := errors.Is(err, os.ErrNotExist), len(data) < int(info.SizeLimit)
	switch {
	case missing && allocated:
		return tailExtent{}, damaged(path, "is missing")
	case missing:
		return tailExtent{}, nil // raft-wal creates it.
	case err != nil:
		return tailExtent{}, err
	case short && allocated:
		return tailExtent{}, damaged(path, "is cut short: it has %d of its %d bytes", len(data), info.SizeLimit)
	}

	var maxEntries uint64
	if limit >= info.BaseIndex {
		maxEntries = limit - info.BaseIndex + 1
	}
	extent := scanTail(data, maxEntries)
	if short && extent.debrisEnd == 0 {
		return tailExtent{}, os.Remove(path) // Its creation was interrupted, and raft-wal starts that again.
	}
	// Each earlier append was synced before the next began.
	if err := resyncPath(path, extent.lastAppend, extent.end); err != nil {
		return tailExtent{}, err
	}
	if !allocated && !short {
		markAllocated(o.meta, name)
	}
	return extent, nil
}

// withNextTail finishes a change of segment. raft-wal seals a tail first, and lists the next one afterwards.
// If it never got to that, it would refuse every later append.
func withNextTail(list waltypes.PersistentState, extent tailExtent) waltypes.PersistentState {
	list.Segments = slices.Clone(list.Segments)
	sealed := &list.Segments[len(list.Segments)-1]
	next := sealed.BaseIndex + extent.entries
	sealed.SealTime, sealed.MaxIndex, sealed.IndexStart = time.Now(), next-1, extent.indexStart
	list.Segments = append(list.Segments, waltypes.SegmentInfo{
		ID: list.NextSegmentID, BaseIndex: next, MinIndex: next,
		SizeLimit: sealed.SizeLimit, Codec: sealed.Codec, CreateTime: sealed.SealTime,
	})
	list.NextSegmentID++
	return list
}

func (o *walOpener) path(info waltypes.SegmentInfo) string {
	return filepath.Join(o.dir, segment.FileName(info))
}

// pathOf returns the file that holds an entry, or that would hold it next.
func (o *walOpener) pathOf(index uint64) string {
	for _, info := range slices.Backward(o.meta.committed.Load().list.Segments) {
		if info.BaseIndex <= index {
			return o.path(info)
		}
	}
	return o.dir
}

func (o *walOpener) tailPath() string { return o.pathOf(anyIndex) }
