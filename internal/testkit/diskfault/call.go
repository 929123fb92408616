//go:build linux && (amd64 || arm64)

package diskfault

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Op is a kind of system call, or a set of kinds joined with |.
type Op uint

// The kinds of call that can be trapped.
const (
	// Write is write and writev on a regular file. The filter cannot tell files from sockets, so choosing Write slows
	// every write to a socket or pipe, although the handler never sees those.
	Write    Op = 1 << iota
	Pwrite      // pwrite and pwritev
	Sync        // fsync and fdatasync, of a file or a folder
	Allocate    // fallocate
	Truncate    // ftruncate
	Rename      // rename and its variants
	Remove      // unlink and rmdir
	Mkdir       // mkdir
	Create      // open with O_CREAT, whether or not the file exists

	All = Write | Pwrite | Sync | Allocate | Truncate | Rename | Remove | Mkdir | Create
)

func (op Op) String() string {
	var names []string
	for i, name := range []string{
		"write", "pwrite", "sync", "allocate", "truncate", "rename", "remove", "mkdir", "create",
	} {
		if op&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "|")
}

// Call is a system call that is about to run. Its paths are absolute.
type Call struct {
	Op      Op
	Path    string
	NewPath string // Where a Rename moves Path to.
	// Offset and Length are the range that a Pwrite covers. They are 0 for pwritev.
	Offset, Length int64
}

// Under reports whether the call is on dir or on something below it. dir must be absolute and free of symbolic links.
func (c Call) Under(dir string) bool {
	return c.Path == dir || strings.HasPrefix(c.Path, dir+"/")
}

func (c Call) String() string {
	return strings.TrimSpace(fmt.Sprint(c.Op, " ", c.Path, " ", c.NewPath))
}

// naming is the way in which a system call's arguments name its file.
type naming int

const (
	byDescriptor naming = iota // (fd, ...)
	byPathAt                   // (dirfd, path, ...), and a second such pair in a rename
	byPath                     // (path, ...), and a second path in a rename
)

// signature describes a system call that can be trapped.
type signature struct {
	op       Op
	naming   naming
	flagsArg uint32 // If not zero, the call is trapped only when this argument has O_CREAT.
}

// signatures holds the calls by number.
var signatures = withLegacyCalls(map[uint32]signature{
	unix.SYS_WRITE:     {op: Write},
	unix.SYS_WRITEV:    {op: Write},
	unix.SYS_PWRITE64:  {op: Pwrite},
	unix.SYS_PWRITEV:   {op: Pwrite},
	unix.SYS_PWRITEV2:  {op: Pwrite},
	unix.SYS_FSYNC:     {op: Sync},
	unix.SYS_FDATASYNC: {op: Sync},
	unix.SYS_FALLOCATE: {op: Allocate},
	unix.SYS_FTRUNCATE: {op: Truncate},
	unix.SYS_RENAMEAT:  {op: Rename, naming: byPathAt},
	unix.SYS_RENAMEAT2: {op: Rename, naming: byPathAt},
	unix.SYS_UNLINKAT:  {op: Remove, naming: byPathAt},
	unix.SYS_MKDIRAT:   {op: Mkdir, naming: byPathAt},
	unix.SYS_OPENAT:    {op: Create, naming: byPathAt, flagsArg: 2},
})

// describe finds the paths of a trapped call. It reports false if the call is not on a file or folder, or if its
// arguments cannot be read, as when the caller has just been killed.
func describe(n *notification) (Call, bool) {
	sig := signatures[n.number]
	call := Call{Op: sig.op}
	thread := fmt.Sprint("/proc/", n.thread)
	switch sig.naming {
	case byDescriptor:
		link := fmt.Sprint(thread, "/fd/", int32(n.args[0]))
		if info, err := os.Stat(link); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
			call.Path, _ = os.Readlink(link)
		}
		if n.number == unix.SYS_PWRITE64 {
			call.Length, call.Offset = int64(n.args[2]), int64(n.args[3])
		}
	case byPathAt:
		call.Path = readPath(thread, int32(n.args[0]), n.args[1])
		if sig.op == Rename {
			call.NewPath = readPath(thread, int32(n.args[2]), n.args[3])
		}
	case byPath:
		call.Path = readPath(thread, unix.AT_FDCWD, n.args[0])
		if sig.op == Rename {
			call.NewPath = readPath(thread, unix.AT_FDCWD, n.args[1])
		}
	}
	return call, filepath.IsAbs(call.Path)
}

// readPath reads a path from the thread's memory, and resolves it against the folder dirfd. It returns "" on failure.
func readPath(thread string, dirfd int32, address uint64) string {
	memory, err := os.Open(thread + "/mem")
	if err != nil {
		return ""
	}
	defer memory.Close()
	buffer := make([]byte, unix.PathMax)
	n, _ := memory.ReadAt(buffer, int64(address)) // The read is short if the path lies near the end of a mapping.
	name, _, terminated := bytes.Cut(buffer[:n], []byte{0})
	if !terminated {
		return ""
	}
	path := string(name)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	link := fmt.Sprint(thread, "/fd/", dirfd)
	if dirfd == unix.AT_FDCWD {
		link = thread + "/cwd"
	}
	dir, err := os.Readlink(link)
	if err != nil {
		return ""
	}
	return filepath.Join(dir, path)
}
