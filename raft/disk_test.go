package raft

import (
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	walfs "github.com/hashicorp/raft-wal/fs"
	waltypes "github.com/hashicorp/raft-wal/types"
)

// testFiles are real log files that count their syncs, and can run out of room.
type testFiles struct {
	walfs.FS
	noWrites, noSegments atomic.Bool
	syncs                atomic.Int32
}

type testFile struct {
	waltypes.WritableFile
	of *testFiles
}

// Create fails as preallocation does: the file stays behind.
func (f *testFiles) Create(dir, name string, size uint64) (waltypes.WritableFile, error) {
	file, err := f.FS.Create(dir, name, size)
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
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	for _, name := range []string{"append", "new segment"} {
		t.Run(name, func(t *testing.T) {
			files := &testFiles{}
			m := startAlone(t, func(m *member) {
				m.settings.files, m.settings.SegmentSize, m.settings.ElectionTimeout = files, 16<<10, 300*time.Millisecond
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
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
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
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	files := &testFiles{}
	c := startCluster(t)
	deposed, others := c.roles()
	deposed.put("a", "1")
	for _, m := range others {
		m.crash()
	}
	last := must(deposed.disk.LastIndex())
	deposed.try(ctx, text("a", "never committed"))
	until(t, "the leader has appended", func() bool { return must(deposed.disk.LastIndex()) > last })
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
