package raft

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"
	"github.com/hashicorp/raft-wal/metadb"
	waltypes "github.com/hashicorp/raft-wal/types"
)

// testFiles are real log files that count their syncs, and can run out of room.
type testFiles struct {
	systemFiles
	noWrites, noSegments atomic.Bool
	syncs                atomic.Int32
}

type testFile struct {
	waltypes.WritableFile
	of *testFiles
}

// Create fails as preallocation does: the file stays behind.
func (f *testFiles) Create(dir, name string, size uint64) (waltypes.WritableFile, error) {
	file, err := f.systemFiles.Create(dir, name, size)
	if err == nil && f.noSegments.Load() {
		return nil, errors.Join(syscall.ENOSPC, file.Close())
	}
	return testFile{file, f}, err
}

func (f testFile) WriteAt(p []byte, offset int64) (int, error) {
	if f.of.noWrites.Load() {
		n, err := f.WritableFile.WriteAt(p[:len(p)/2], offset)
		return n, errors.Join(syscall.ENOSPC, err)
	}
	return f.WritableFile.WriteAt(p, offset)
}

func (f testFile) Sync() error {
	f.of.syncs.Add(1)
	return f.WritableFile.Sync()
}

func TestTheLogIsSyncedUnlessNoSync(t *testing.T) {
	t.Parallel()
	for _, noSync := range []bool{false, true} {
		files := &testFiles{}
		m := startAlone(t, func(m *member) { m.settings.files, m.settings.NoSync = files, noSync })
		before := files.syncs.Load()
		m.put("a", "1")
		same(t, files.syncs.Load() == before, noSync)
	}
}

func TestALoneNodeRecoversFromAFullDisk(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"append", "new segment"} {
		t.Run(name, func(t *testing.T) {
			files := &testFiles{}
			m := startAlone(t, func(m *member) {
				m.settings.files, m.settings.segmentSize, m.settings.ElectionTimeout = files, 16<<10, 300*time.Millisecond
			})
			files.noSegments.Store(name == "new segment")
			large := strings.Repeat("x", 20<<10)
			m.put("a", large)
			files.noWrites.Store(name == "append")
			if <-m.try(ctx, text("b", "1")) == nil {
				t.Fatal("a write was acknowledged that the log did not take")
			}
			m.awaitUnhealthy(syscall.ENOSPC.Error())
			same(t, m.read("a"), large)

			files.noWrites.Store(false)
			files.noSegments.Store(false)
			eventually(t, m.Health)
			m.put("a", "2")
			m.shutDown()
			m.dataDir = t.TempDir() // a new engine, so that the log is read back
			m.restart()
			cluster{m}.wantVersions("2", large)
		})
	}
}

func TestAFollowerRecoversFromAFullDisk(t *testing.T) {
	t.Parallel()
	c := startCluster(t, func(m *member) { m.settings.files = &testFiles{} })
	leader, followers := c.roles()
	files := followers[0].settings.files.(*testFiles)
	files.noWrites.Store(true)
	leader.put("a", "1")
	followers[0].awaitUnhealthy(syscall.ENOSPC.Error())
	files.noWrites.Store(false)
	leader.put("a", "2")
	c.wantVersions("2", "1")
}

func TestADeposedLeaderRecoversFromAFullDiskWhileItsLogIsCorrected(t *testing.T) {
	t.Parallel()
	files := &testFiles{}
	c := startCluster(t)
	deposed, others := c.roles()
	deposed.put("a", "1")
	for _, m := range others {
		m.crash()
	}
	last := must(deposed.disk.logs.LastIndex())
	deposed.try(ctx, text("a", "never committed"))
	until(t, "the leader has appended", func() bool { return must(deposed.disk.logs.LastIndex()) > last })
	deposed.crash()
	for _, m := range others {
		m.start()
	}
	others.elect()

	files.noSegments.Store(true)
	deposed.settings.files = files
	deposed.start()
	deposed.awaitUnhealthy(syscall.ENOSPC.Error())
	files.noSegments.Store(false)
	others[0].put("a", "2")
	c.wantVersions("2", "1")
}

// session opens a folder, and appends one entry of each size.
func session(t *testing.T, config *Config, sizes ...int) *disk {
	t.Helper()
	d := must(openDisk(config, hclog.NewNullLogger()))
	for _, size := range sizes {
		expect(t, d.logs.StoreLog(&hashiraft.Log{Index: must(d.logs.LastIndex()) + 1, Term: 1, Data: make([]byte, size)}), nil)
	}
	return d
}

func TestACrashBetweenSealingASegmentAndStartingTheNext(t *testing.T) {
	config := &Config{Dir: t.TempDir(), segmentSize: 4096}
	expect(t, session(t, config, 10).close(), nil)
	listPath := filepath.Join(config.Dir, "log", metadb.FileName)
	listBefore := must(os.ReadFile(listPath))
	expect(t, session(t, config, 5000).close(), nil)
	expect(t, os.WriteFile(listPath, listBefore, 0o600), nil)
	for _, next := range must(filepath.Glob(filepath.Join(config.Dir, "log", "*.wal")))[1:] {
		expect(t, os.Remove(next), nil)
	}

	expect(t, session(t, config, 20).close(), nil)
	d := session(t, config)
	defer d.close()
	for i, size := range []int{10, 5000, 20} {
		var entry hashiraft.Log
		expect(t, d.logs.GetLog(uint64(i+1), &entry), nil)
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
	for name, c := range map[string]struct {
		snapshot point
		last     uint64
	}{"within the log": {point{1, 1}, 2}, "of another term": {point{1, 2}, 0}, "past the log": {point{3, 1}, 0}} {
		t.Run(name, func(t *testing.T) {
			config := &Config{Dir: t.TempDir(), segmentSize: 4096}
			d := session(t, config, 5000, 10)
			expect(t, must(d.snapshots.Create(1, c.snapshot.Index, c.snapshot.Term, hashiraft.Configuration{}, 0, nil)).Close(), nil)
			expect(t, d.close(), nil)
			if c.snapshot.Index == 1 {
				_, err := openDisk(&Config{Dir: config.Dir, files: &unreadableFiles{}}, hclog.NewNullLogger())
				expect(t, err, syscall.EIO)
			}
			d = session(t, config)
			defer d.close()
			same(t, must(d.logs.LastIndex()), c.last)
		})
	}
}

func TestOnlyHalfSnapshotsThatNothingNeedsAreRemoved(t *testing.T) {
	config := &Config{Dir: t.TempDir()}
	d := session(t, config)
	latest := must(d.snapshots.Create(1, 5, 1, hashiraft.Configuration{}, 0, nil))
	expect(t, errors.Join(latest.Close(), d.close()), nil)
	kept := map[string]bool{"1-4-1": false, "1-6-1": true, "1-7-1.tmp": false, "notes": true}
	for name := range kept {
		expect(t, os.Mkdir(d.snapshotPath(name), 0o700), nil)
		expect(t, os.WriteFile(filepath.Join(d.snapshotPath(name), "state.bin"), nil, 0o600), nil)
	}
	expect(t, session(t, config).close(), nil)
	kept[latest.ID()] = true
	for name, want := range kept {
		if holdsAny(d.snapshotPath(name), "state.bin") != want {
			t.Errorf("%s is kept: %t; want: %t", name, !want, want)
		}
	}
}
