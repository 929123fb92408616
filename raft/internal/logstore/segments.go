package logstore

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	waltypes "github.com/hashicorp/raft-wal/types"
)

// allocatedKey holds the name of the latest segment that is known to be on disk at its full size. raft-wal lists a
// segment before it creates it, so without this a tail that was lost would pass for one that a crash had prevented.
const allocatedKey = "allocatedSegment"

// segmentFiles is the file system of one open WAL.
type segmentFiles struct {
	waltypes.VFS
	meta   *metaFile
	noSync bool
	size   int64
	// tail is the extent of the tail that the WAL is opened on, if that file exists.
	tail tailExtent
}

// Create never fails: on a full disk it returns a segment whose appends fail. raft-wal has committed its new list of
// segments by now, and after an error would go on with the old list. The log must also be able to open and shrink
// while the disk is full.
func (f *segmentFiles) Create(dir, name string, size uint64) (waltypes.WritableFile, error) {
	file, err := f.VFS.Create(dir, name, size)
	if err == nil {
		// The first sync of a new file syncs its folder too.
		if err = file.Sync(); err != nil {
			_ = file.Close()
		}
	}
	if err != nil {
		_ = os.Remove(filepath.Join(dir, name)) // If it stays, the next recovery deals with it.
		return absentSegment{err}, nil
	}
	markAllocated(f.meta, name)
	return f.forAppends(file), nil
}

// markAllocated may fail without harm to the log: the mark only serves to notice damage.
func markAllocated(meta *metaFile, name string) {
	_ = meta.SetStable([]byte(allocatedKey), []byte(name))
}

// OpenWriter is called only for the tail.
func (f *segmentFiles) OpenWriter(dir, name string) (waltypes.WritableFile, error) {
	file, err := f.VFS.OpenWriter(dir, name)
	if err != nil {
		return nil, err
	}
	return resumeTail(f.forAppends(file), f.tail), nil
}

// Delete succeeds for a segment that was never created.
func (f *segmentFiles) Delete(dir, name string) error {
	if err := f.VFS.Delete(dir, name); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func (f *segmentFiles) forAppends(file waltypes.WritableFile) waltypes.WritableFile {
	if f.noSync {
		return unsyncedFile{file}
	}
	return &zeroedFile{WritableFile: file, size: f.size}
}

// absentSegment stands for a segment that could not be created.
type absentSegment struct{ cause error }

func (a absentSegment) WriteAt([]byte, int64) (int, error) { return 0, a.cause }
func (a absentSegment) Sync() error                        { return a.cause }
func (absentSegment) ReadAt([]byte, int64) (int, error)    { return 0, io.EOF }
func (absentSegment) Close() error                         { return nil }

type unsyncedFile struct{ waltypes.WritableFile }

func (unsyncedFile) Sync() error { return nil }
