//go:build linux && (amd64 || arm64)

package robustness

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// Folders of a node. Those of the engine and the snapshots can be disks of their own.
const (
	dataFolder     = "data"
	engineFolder   = "data/engine"
	raftFolder     = "data/raft"
	snapshotFolder = "data/raft/snapshots"
	logFolder      = "data/raft/log"

	// votesFile is in the log's folder. It has the term, the vote and the list of segments, and is rewritten in place.
	votesFile = "wal-meta.db"

	journalPattern = "keelson-*/[0-9]*.log"
	roomyDisk      = "size=1g"
)

func (c *cluster) mount(m *member, folder string) {
	dir := filepath.Join(m.Dir, folder)
	must(c.t, os.MkdirAll(dir, 0o700))
	must(c.t, unix.Mount("tmpfs", dir, "tmpfs", 0, roomyDisk))
	m.mounts = append(m.mounts, folder)
}

func (c *cluster) mountEngineDisk(m *member) {
	if canMount {
		c.mount(m, engineFolder)
	}
}

// mountSnapshotDisk moves the snapshots during a restart. The disk cannot be there from
// the start: a node takes a snapshots folder without a log for damage.
func (c *cluster) mountSnapshotDisk(m *member) {
	if slices.Contains(m.mounts, snapshotFolder) {
		return
	}
	m.Stop()
	dir, aside := filepath.Join(m.Dir, snapshotFolder), filepath.Join(m.Dir, "aside")
	must(c.t, os.Rename(dir, aside))
	c.mount(m, snapshotFolder)
	must(c.t, errors.Join(os.CopyFS(dir, os.DirFS(aside)), os.RemoveAll(aside)))
	c.start(m)
	c.awaitHealthy(c.members...)
}

func (c *cluster) unmountDisks(m *member) {
	for _, folder := range m.mounts {
		must(c.t, unix.Unmount(filepath.Join(m.Dir, folder), unix.MNT_DETACH))
	}
	m.mounts = nil
}

func (c *cluster) wipe(m *member) {
	c.unmountDisks(m)
	must(c.t, os.RemoveAll(filepath.Join(m.Dir, dataFolder)))
	c.mountEngineDisk(m)
}

// fill shrinks a disk to what it holds, and returns what gives it room again.
func (c *cluster) fill(m *member, folder string) (free func()) {
	dir := filepath.Join(m.Dir, folder)
	// RocksDB reserves megabytes past the end of its journal, which would take minutes to use up.
	if journal, err := os.OpenFile(newest(m, folder, journalPattern), os.O_WRONLY, 0); err == nil {
		defer journal.Close()
		size, err := journal.Seek(0, io.SeekEnd)
		must(c.t, errors.Join(err, unix.Fallocate(int(journal.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, size+32<<10, 1<<30)))
	}
	harness.Eventually(c.t, "the disk to shrink", func() error {
		var disk unix.Statfs_t
		must(c.t, unix.Statfs(dir, &disk))
		return unix.Mount("", dir, "", unix.MS_REMOUNT, fmt.Sprint("nr_blocks=", max(disk.Blocks-disk.Bfree, 1)))
	})
	return func() { must(c.t, unix.Mount("", dir, "", unix.MS_REMOUNT, roomyDisk)) }
}

// newest returns the last file by name that fits the pattern, or nothing.
func newest(m *member, folder, pattern string) string {
	paths, _ := filepath.Glob(filepath.Join(m.Dir, folder, pattern)) // the patterns are sound
	return slices.Max(append(paths, ""))
}

// loseEngineWrites cuts the engine's journal short, or blanks a page in it, as a disk that writes out of order would.
func (c *cluster) loseEngineWrites(m *member) bool {
	where, hole := c.random.Float64(), c.random.IntN(2) == 0
	path := newest(m, engineFolder, journalPattern)
	journal, err := os.ReadFile(path)
	if err != nil || len(journal) == 0 {
		return !isDurable(m.storage)
	}
	const page = 4096
	if from := int(where*float64(len(journal))) / page * page; hole {
		clear(journal[from:min(from+page, len(journal))])
	} else {
		journal = journal[:from]
	}
	must(c.t, os.WriteFile(path, journal, 0o600))
	return true
}

// A raft-wal segment is a header, and then frames: a type, a length or checksum, and a padded body.
// An append is entry frames, an index frame if it fills the segment, and a commit frame.
const (
	segmentHeader = 32
	frameHeader   = 8

	entryFrame, indexFrame, commitFrame = 1, 2, 3
)

// logTail is the segment that a node appends to.
type logTail struct {
	path string
	// committed is where the last whole append ends, and written where the last frame that was begun does.
	committed, written int
	sealed             bool
}

func tailOf(m *member) logTail {
	tail := logTail{path: newest(m, logFolder, "*.wal")}
	data, _ := os.ReadFile(tail.path) // a segment that has just been removed has no frames
	for at, indexed := segmentHeader, false; at+frameHeader <= len(data); tail.written = at {
		value := binary.LittleEndian.Uint32(data[at+4:])
		switch kind := data[at]; {
		case kind == entryFrame, kind == indexFrame:
			at, indexed = at+frameHeader+(int(value)+7)&^7, kind == indexFrame
		case kind == commitFrame && value == crc32.Checksum(data[tail.committed:at], crc32.MakeTable(crc32.Castagnoli)):
			at += frameHeader
			tail.committed, tail.sealed = at, indexed
		default:
			return tail
		}
	}
	return tail
}

func frame(kind byte, value int) []byte {
	return binary.LittleEndian.AppendUint32([]byte{kind, 0, 0, 0}, uint32(value))
}

// tearLog adds an append that never reached the disk whole, and so was never acknowledged.
func (c *cluster) tearLog(m *member) bool {
	body := make([]byte, 8*(1+c.random.IntN(4096)))
	for i := range body {
		body[i] = byte(c.random.IntN(256))
	}
	entry := append(frame(entryFrame, len(body)), body...)
	torn := pick(c.random,
		entry[:1+c.random.IntN(len(entry)-1)],
		slices.Concat(entry, frame(commitFrame, 0)), // a page in the middle was lost, so the checksum is wrong
		slices.Concat(entry, frame(indexFrame, 4096)),
	)
	tail := tailOf(m)
	if tail.committed == 0 || tail.sealed {
		return false
	}
	file, err := os.OpenFile(tail.path, os.O_WRONLY, 0)
	must(c.t, err)
	defer file.Close()
	_, err = file.WriteAt(torn, int64(tail.committed))
	must(c.t, err)
	return true
}
