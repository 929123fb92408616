package remote

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/keelson-config/keelson/engines/internal/folder"
)

// keptRuns bounds a file. A database that is restored from before the oldest of them is filled anew.
const keptRuns = 100

// home is the engine's folder, locked.
type home struct {
	dir  string
	lock *flock.Flock
	// place identifies the lock. A claim made under the same lock is that of a process that has ended.
	place string
	copy  string
	// replicated is set if the copy is a node's, which can be rebuilt.
	replicated bool
	// runs are the times that this folder has claimed the copy.
	runs []string
}

func newName() string { return strings.ToLower(rand.Text()[:16]) }

func enterHome(dir, copyName string) (*home, error) {
	h := &home{dir: dir, lock: flock.New(filepath.Join(dir, "lock")), copy: copyName, replicated: copyName != ""}
	switch locked, err := h.lock.TryLock(); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, folder.InUse(dir)
	}
	if err := h.load(); err != nil {
		return nil, errors.Join(err, h.leave())
	}
	return h, nil
}

func (h *home) load() (err error) {
	if h.place, err = placeOf(h.lock.Path()); err != nil {
		return err
	}
	if h.runs, err = h.read("runs"); err != nil || h.replicated {
		return err
	}
	names, err := h.read("copy")
	if err != nil {
		return err
	}
	h.copy = append(names, "embedded-"+newName())[0]
	return h.write("copy", h.copy)
}

func (h *home) read(name string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(h.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(text)), err
}

func (h *home) write(name string, lines ...string) error {
	return atomic.WriteFile(filepath.Join(h.dir, name), strings.NewReader(strings.Join(lines, "\n")+"\n"))
}

// addRun keeps the run that it follows, however many attempts to follow it have failed.
func (h *home) addRun(run, follows string) error {
	kept := slices.Clone(h.runs[max(0, len(h.runs)-keptRuns):])
	if h.knows(follows) && !slices.Contains(kept, follows) {
		kept = append(kept, follows)
	}
	h.runs = append(kept, run)
	return h.write("runs", h.runs...)
}

func (h *home) knows(run string) bool { return slices.Contains(h.runs, run) }

func (h *home) leave() error { return h.lock.Close() }
