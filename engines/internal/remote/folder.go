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

// keptRuns bounds the file of runs. A database that is restored from before the oldest kept run is rebuilt.
const keptRuns = 100

// localFolder is the engine's folder on this machine. It is locked while the engine is open.
type localFolder struct {
	dir  string
	lock *flock.Flock
	// lockID identifies the lock. This process holds the lock, so a token with the same id is from one that has ended.
	lockID string
	copy   string
	// replicated is set if the copy is a node's, which can be rebuilt.
	replicated bool
	// runs names each time that a process in this folder has taken the fencing token.
	runs []string
}

func newName() string { return strings.ToLower(rand.Text()[:16]) }

func lockFolder(dir, copyName string) (*localFolder, error) {
	f := &localFolder{dir: dir, lock: flock.New(filepath.Join(dir, "lock")), copy: copyName, replicated: copyName != ""}
	switch locked, err := f.lock.TryLock(); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, folder.InUse(dir)
	}
	if err := f.load(); err != nil {
		return nil, errors.Join(err, f.unlock())
	}
	return f, nil
}

func (f *localFolder) load() (err error) {
	if f.lockID, err = lockIDOf(f.lock.Path()); err != nil {
		return err
	}
	if f.runs, err = f.read("runs"); err != nil {
		return err
	}
	if f.replicated {
		return nil
	}
	// An embedded store is given no name for its copy, so it makes one up and keeps it.
	names, err := f.read("copy")
	if err != nil {
		return err
	}
	if len(names) > 0 {
		f.copy = names[0]
	} else {
		f.copy = "embedded-" + newName()
	}
	return f.write("copy", f.copy)
}

func (f *localFolder) read(name string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(f.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(text)), err
}

func (f *localFolder) write(name string, lines ...string) error {
	return atomic.WriteFile(filepath.Join(f.dir, name), strings.NewReader(strings.Join(lines, "\n")+"\n"))
}

// addRun records a new run. It also keeps the run whose token is being taken over, however many
// attempts to take it over have failed.
func (f *localFolder) addRun(run, follows string) error {
	kept := slices.Clone(f.runs[max(0, len(f.runs)-keptRuns):])
	if f.knows(follows) && !slices.Contains(kept, follows) {
		kept = append(kept, follows)
	}
	f.runs = append(kept, run)
	return f.write("runs", f.runs...)
}

func (f *localFolder) knows(run string) bool { return slices.Contains(f.runs, run) }

func (f *localFolder) unlock() error { return f.lock.Close() }
