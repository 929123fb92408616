package logstore

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft-wal/segment"
	waltypes "github.com/hashicorp/raft-wal/types"
)

// raft-wal seals a full segment with its last append, and then starts the next in the background.
// If that step fails or a crash comes first, it refuses every later append. This file closes both gaps.

// segmentList finishes, at load, a change of segment that was interrupted.
type segmentList struct {
	waltypes.MetaStore
	filer waltypes.SegmentFiler
}

func (l segmentList) Load(dir string) (waltypes.PersistentState, error) {
	state, err := l.MetaStore.Load(dir)
	if err != nil || len(state.Segments) == 0 {
		return state, err
	}
	tail := &state.Segments[len(state.Segments)-1]
	if err := dropTornIndex(filepath.Join(dir, segment.FileName(*tail))); errors.Is(err, os.ErrNotExist) {
		return state, nil
	} else if err != nil {
		return state, err
	}
	file, err := l.filer.RecoverTail(*tail)
	if err != nil {
		return state, err
	}
	defer file.Close()
	sealed, indexStart, err := file.Sealed()
	if err != nil || !sealed {
		return state, err
	}
	tail.SealTime, tail.MaxIndex, tail.IndexStart = time.Now(), file.LastIndex(), indexStart
	state.Segments = append(state.Segments, waltypes.SegmentInfo{
		ID: state.NextSegmentID, BaseIndex: tail.MaxIndex + 1, MinIndex: tail.MaxIndex + 1,
		SizeLimit: tail.SizeLimit, Codec: tail.Codec, CreateTime: tail.SealTime,
	})
	state.NextSegmentID++
	return state, l.CommitState(state)
}

// patientFiles turns a failure to create a segment, as on a full disk, into
// a failure of each append to it, for as long as it still cannot be created.
type patientFiles struct{ waltypes.VFS }

func (p patientFiles) Create(dir, name string, size uint64) (waltypes.WritableFile, error) {
	if file, err := p.VFS.Create(dir, name, size); err == nil {
		return file, nil
	}
	return &lateFile{create: func() (waltypes.WritableFile, error) {
		// The last attempt may have left the file behind, without its space.
		if err := p.Delete(dir, name); err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		return p.VFS.Create(dir, name, size)
	}}, nil
}

// lateFile is created by its first write. raft-wal has one writer, which syncs only what it wrote.
type lateFile struct {
	create func() (waltypes.WritableFile, error)
	file   atomic.Pointer[waltypes.WritableFile]
}

func (f *lateFile) WriteAt(p []byte, offset int64) (int, error) {
	if f.file.Load() == nil {
		created, err := f.create()
		if err != nil {
			return 0, err
		}
		f.file.Store(&created)
	}
	return (*f.file.Load()).WriteAt(p, offset)
}

func (f *lateFile) Sync() error { return (*f.file.Load()).Sync() }

func (f *lateFile) ReadAt(p []byte, offset int64) (int, error) {
	if file := f.file.Load(); file != nil {
		return (*file).ReadAt(p, offset)
	}
	return 0, io.EOF
}

func (f *lateFile) Close() error {
	if file := f.file.Load(); file != nil {
		return (*file).Close()
	}
	return nil
}

// unsyncedFiles gives log files whose Sync does nothing.
type unsyncedFiles struct{ waltypes.VFS }

type unsyncedFile struct{ waltypes.WritableFile }

func (unsyncedFile) Sync() error { return nil }

func (u unsyncedFiles) Create(dir, name string, size uint64) (waltypes.WritableFile, error) {
	file, err := u.VFS.Create(dir, name, size)
	return unsyncedFile{file}, err
}

func (u unsyncedFiles) OpenWriter(dir, name string) (waltypes.WritableFile, error) {
	file, err := u.VFS.OpenWriter(dir, name)
	return unsyncedFile{file}, err
}
