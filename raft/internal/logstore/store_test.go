package logstore

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	hashiraft "github.com/hashicorp/raft"
	"github.com/hashicorp/raft-wal/metadb"
	waltypes "github.com/hashicorp/raft-wal/types"
)

// session opens a folder, and appends one entry of each size.
func session(t *testing.T, config *Config, sizes ...int) *Store {
	t.Helper()
	s := must(Open(*config))
	for _, size := range sizes {
		expect(t, s.StoreLog(&hashiraft.Log{Index: must(s.LastIndex()) + 1, Term: 1, Data: make([]byte, size)}), nil)
	}
	return s
}

func TestACrashBetweenSealingASegmentAndStartingTheNext(t *testing.T) {
	t.Parallel()
	config := &Config{Dir: t.TempDir(), SegmentSize: 4096}
	expect(t, session(t, config, 10).Close(), nil)
	listPath := filepath.Join(config.Dir, "log", metadb.FileName)
	listBefore := must(os.ReadFile(listPath))
	expect(t, session(t, config, 5000).Close(), nil)
	expect(t, os.WriteFile(listPath, listBefore, 0o600), nil)
	for _, next := range must(filepath.Glob(filepath.Join(config.Dir, "log", "*.wal")))[1:] {
		expect(t, os.Remove(next), nil)
	}

	expect(t, session(t, config, 20).Close(), nil)
	s := session(t, config)
	defer s.Close()
	for i, size := range []int{10, 5000, 20} {
		var entry hashiraft.Log
		expect(t, s.GetLog(uint64(i+1), &entry), nil)
		same(t, len(entry.Data), size)
	}
}

// unreadableFiles fail to read sealed segments past their headers.
type unreadableFiles struct{ systemFiles }

type unreadableFile struct{ waltypes.ReadableFile }

func (f *unreadableFiles) OpenReader(dir, name string) (waltypes.ReadableFile, error) {
	file, err := f.systemFiles.OpenReader(dir, name)
	return unreadableFile{file}, err
}

func (f unreadableFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset > 0 {
		return 0, syscall.EIO
	}
	return f.ReadableFile.ReadAt(p, offset)
}

func TestOnlyALogThatASnapshotReplacedIsDropped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		snapshot Point
		last     uint64
	}{"within the log": {Point{1, 1}, 2}, "of another term": {Point{1, 2}, 0}, "past the log": {Point{3, 1}, 0}} {
		t.Run(name, func(t *testing.T) {
			config := &Config{Dir: t.TempDir(), SegmentSize: 4096}
			s := session(t, config, 5000, 10)
			expect(t, must(s.Snapshots.Create(1, c.snapshot.Index, c.snapshot.Term, hashiraft.Configuration{}, 0, nil)).Close(), nil)
			expect(t, s.Close(), nil)
			if c.snapshot.Index == 1 {
				_, err := Open(Config{Dir: config.Dir, Files: &unreadableFiles{}})
				expect(t, err, syscall.EIO)
			}
			s = session(t, config)
			defer s.Close()
			same(t, must(s.LastIndex()), c.last)
		})
	}
}

func TestOnlyHalfSnapshotsThatNothingNeedsAreRemoved(t *testing.T) {
	t.Parallel()
	config := &Config{Dir: t.TempDir()}
	s := session(t, config, 1, 1, 1, 1, 1, 1)
	latest := must(s.Snapshots.Create(1, 5, 1, hashiraft.Configuration{}, 0, nil))
	expect(t, errors.Join(latest.Close(), s.Close()), nil)
	kept := map[string]bool{"1-4-1": false, "1-6-1": true, "1-7-1.tmp": false, "notes": true}
	for name := range kept {
		expect(t, os.Mkdir(s.SnapshotPath(name), 0o700), nil)
		expect(t, os.WriteFile(filepath.Join(s.SnapshotPath(name), "state.bin"), nil, 0o600), nil)
	}
	expect(t, session(t, config).Close(), nil)
	kept[latest.ID()] = true
	for name, want := range kept {
		if holdsAny(s.SnapshotPath(name), "state.bin") != want {
			t.Errorf("%s is kept: %t; want: %t", name, !want, want)
		}
	}
}
