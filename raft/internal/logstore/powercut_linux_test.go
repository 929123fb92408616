package logstore

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/keelson-config/keelson/internal/testkit/diskfault"
)

const (
	sectorSize = 512  // A power cut keeps or loses each sector by itself.
	pageSize   = 4096 // The kernel tracks what is unwritten by pages.
)

// simulatedDisk follows the calls on a real folder, which stands for the page cache, and knows what a power cut would
// keep for certain: each file's content at its last sync, and each folder's names at its last sync.
type simulatedDisk struct {
	root   *inode
	inodes map[uint64]*inode
}

type inode struct {
	file  *os.File // Kept open, so that the inode can be read after its removal, and its number is not used again.
	isDir bool

	syncedData  []byte
	syncedNames map[string]*inode
	// abandoned has the pages whose sync failed. As on Linux, no later sync stores one unless it is written again.
	abandoned map[int64]bool
}

// newSimulatedDisk takes whatever is in the folder for synced.
func newSimulatedDisk(root string) *simulatedDisk {
	d := &simulatedDisk{inodes: map[uint64]*inode{}}
	d.root = d.find(root)
	d.syncAll(d.root)
	return d
}

func (d *simulatedDisk) syncAll(node *inode) {
	if !node.isDir {
		node.sync(false)
		return
	}
	node.syncedNames = d.cachedNames(node)
	for _, child := range node.syncedNames {
		d.syncAll(child)
	}
}

func (d *simulatedDisk) close() {
	for _, node := range d.inodes {
		node.file.Close()
	}
}

// find returns nil if there is nothing at the path.
func (d *simulatedDisk) find(path string) *inode {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	number := info.Sys().(*syscall.Stat_t).Ino
	if d.inodes[number] == nil {
		file, err := os.Open(path)
		if err != nil {
			return nil
		}
		d.inodes[number] = &inode{file: file, isDir: info.IsDir(), abandoned: map[int64]bool{}}
	}
	return d.inodes[number]
}

func (n *inode) cachedData() []byte {
	data := make([]byte, must(n.file.Stat()).Size())
	count, _ := io.ReadFull(io.NewSectionReader(n.file, 0, int64(len(data))), data)
	return data[:count]
}

func (d *simulatedDisk) cachedNames(dir *inode) map[string]*inode {
	path := must(os.Readlink(fmt.Sprint("/proc/self/fd/", dir.file.Fd())))
	entries, _ := os.ReadDir(path) // A folder that has been removed has none.
	names := map[string]*inode{}
	for _, entry := range entries {
		if node := d.find(filepath.Join(path, entry.Name())); node != nil {
			names[entry.Name()] = node
		}
	}
	return names
}

// record takes note of a call that is about to run, or to fail.
func (d *simulatedDisk) record(call diskfault.Call, fails bool) {
	if call.Op != diskfault.Sync && (call.Op != diskfault.Pwrite || fails) {
		return
	}
	node := d.find(call.Path)
	switch {
	case node == nil:
	case call.Op == diskfault.Pwrite:
		for page := call.Offset / pageSize; page*pageSize < call.Offset+call.Length; page++ {
			delete(node.abandoned, page)
		}
	case node.isDir:
		if !fails {
			node.syncedNames = d.cachedNames(node)
		}
	default:
		node.sync(fails)
	}
}

func (n *inode) sync(fails bool) {
	data := n.cachedData()
	old := resized(n.syncedData, len(data))
	for start := 0; start < len(data); start += pageSize {
		page, end := int64(start/pageSize), min(start+pageSize, len(data))
		if fails && !bytes.Equal(data[start:end], old[start:end]) {
			n.abandoned[page] = true
		}
		if n.abandoned[page] {
			copy(data[start:end], old[start:end])
		}
	}
	if !fails {
		n.syncedData = data
	}
}

func resized(data []byte, size int) []byte {
	result := make([]byte, size)
	copy(result, data)
	return result
}

// image holds files by their relative paths. A folder's content is nil.
type image map[string][]byte

// afterPowerCut returns what is left if keep decides, for each sector, size and name that is not synced, whether it
// had reached the disk.
func (d *simulatedDisk) afterPowerCut(keep func() bool) image {
	left := image{}
	d.collect(left, ".", d.root, keep)
	return left
}

func (d *simulatedDisk) collect(into image, path string, node *inode, keep func() bool) {
	if !node.isDir {
		into[path] = node.afterPowerCut(keep)
		return
	}
	into[path] = nil
	cached := d.cachedNames(node)
	either := maps.Clone(cached)
	maps.Copy(either, node.syncedNames)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		child := node.syncedNames[name]
		if child != cached[name] && keep() {
			child = cached[name]
		}
		if child != nil {
			d.collect(into, filepath.Join(path, name), child, keep)
		}
	}
}

func (n *inode) afterPowerCut(keep func() bool) []byte {
	cached, size := n.cachedData(), len(n.syncedData)
	if len(cached) != size && keep() {
		size = len(cached)
	}
	data := resized(n.syncedData, size)
	for start, limit := 0, min(size, len(cached)); start < limit; start += sectorSize {
		end := min(start+sectorSize, limit)
		if !bytes.Equal(data[start:end], cached[start:end]) && keep() {
			copy(data[start:end], cached[start:end])
		}
	}
	return data
}

// writeTo makes dir hold the image and nothing else.
func (i image) writeTo(dir string) {
	must(0, os.RemoveAll(dir))
	must(0, os.Mkdir(dir, 0o700))
	for _, path := range slices.Sorted(maps.Keys(i)) {
		if i[path] == nil {
			must(0, os.MkdirAll(filepath.Join(dir, path), 0o700))
		} else {
			must(0, os.WriteFile(filepath.Join(dir, path), i[path], 0o600))
		}
	}
}
