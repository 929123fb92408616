package raft

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// Rebuilt says what Rebuild found.
type Rebuilt struct {
	// Base is the engine's state, or the old folder's snapshot if that was newer.
	Base core.SnapshotInfo
	// Kept counts the old log's entries that followed it, and Lost those that were beyond damage.
	Kept, Lost uint64
	// LogUnreadable means that there was no telling whether any followed it.
	LogUnreadable bool
	// SetAside is where the old folder is now. It is empty if there was none.
	SetAside string
}

// Export writes the engine of a stopped node as a snapshot, and returns that node's id.
// copyName is the old folder's name for the node's rows in a database, if that can still be read.
type Export func(copyName string, to io.Writer) (node string, err error)

// Rebuild replaces a Raft folder that is lost, damaged or older than the engine. The new one is that of
// a cluster of one, with the engine's state and whatever of the old log can be read after it. The old folder is kept.
func Rebuild(dir string, export Export) (rebuilt Rebuilt, err error) {
	if _, err := os.Stat(filepath.Dir(dir)); err != nil {
		return rebuilt, fmt.Errorf("there is no data folder: %w", err)
	}
	old := openRemains(dir)
	defer old.close()
	base, err := os.CreateTemp(filepath.Dir(dir), "rebuild-*.tmp")
	if err != nil {
		return rebuilt, err
	}
	defer os.Remove(base.Name())
	defer base.Close()
	node, err := export(old.identity.copyName(), base)
	if err != nil {
		return rebuilt, err
	}
	fromStart := func() io.Reader { return io.NewSectionReader(base, 0, math.MaxInt64) }
	if rebuilt.Base, err = core.InspectSnapshot(fromStart()); err != nil {
		return rebuilt, err
	}
	if old.identity.Node != node {
		old.close() // another node's log does not continue this engine
		old.identity = identity{Format: folderFormat, Node: node}
	}
	rebuilt.LogUnreadable = old.store == nil
	if old.canStartWith(rebuilt.Base.Index) {
		return rebuilt, fmt.Errorf("%s is whole and has all that the engine has, so there is nothing to rebuild; "+
			"start the node or, if its cluster is lost for good, run `keelson cluster recover`", dir)
	}
	source := fromStart()
	if info, newer := old.snapshotAfter(rebuilt.Base.Index); newer != nil {
		defer newer.Close()
		rebuilt.Base, source = info, newer
	}

	draft, err := draftFolder(dir, func(d *logstore.Store) error {
		if err := storeSnapshot(d, node, rebuilt.Base.Index, source); err != nil {
			return err
		}
		if rebuilt.Kept, rebuilt.Lost, err = old.copyEntries(rebuilt.Base.Index, d); err != nil {
			return err
		}
		old.identity.RecoveredFrom = 0 // that was a place in the old log
		return startOver(d, &old.identity, "Rebuilt from the storage engine")
	})
	defer os.RemoveAll(draft)
	if err != nil {
		return rebuilt, err
	}
	old.close()
	rebuilt.SetAside = fmt.Sprintf("%s.set-aside-%d", dir, time.Now().UnixMicro())
	if err := os.Rename(dir, rebuilt.SetAside); errors.Is(err, os.ErrNotExist) {
		rebuilt.SetAside = ""
	} else if err != nil {
		return rebuilt, err
	}
	return rebuilt, os.Rename(draft, dir)
}

// remains is what can still be read of a Raft folder. Its store is nil if that is nothing.
type remains struct {
	store    *logstore.Store
	identity identity
}

func openRemains(dir string) *remains {
	r := &remains{}
	if _, err := os.Stat(dir); err != nil {
		return r
	}
	// If a running node holds the folder, it holds the engine too, whose error then says so.
	if store, err := logstore.Open(logstore.Config{Dir: dir}); err == nil {
		r.store = store
		if store.Load(identityKey, &r.identity) != nil {
			r.identity = identity{}
		}
	}
	return r
}

func (r *remains) close() {
	if r.store != nil {
		_ = r.store.Close() // it was only read
		r.store = nil
	}
}

func (r *remains) canStartWith(engineIndex uint64) bool {
	if r.store == nil || checkLog(r.store) != nil {
		return false
	}
	last, err := r.store.LastIndex()
	needsSnapshot := engineIndex < r.store.Snapshot().Index
	return err == nil && reaches(r.store, cmp.Or(r.identity.RecoveredFrom, last), engineIndex) && (!needsSnapshot || r.store.CheckSnapshot() == nil)
}

// snapshotAfter opens the snapshot if it is whole and ends after an index, as it may when the engine has lost its last writes.
func (r *remains) snapshotAfter(index uint64) (core.SnapshotInfo, io.ReadCloser) {
	if r.store == nil {
		return core.SnapshotInfo{}, nil
	}
	info, err := inspectSnapshot(r.store)
	if err != nil || info.Index <= index {
		return info, nil
	}
	latest, _ := r.store.LatestSnapshot() // it has just been read
	_, source, _ := r.store.Snapshots.Open(latest.ID)
	return info, source
}

// copyEntries appends the entries after an index to a new folder, up to the first that cannot be read.
func (r *remains) copyEntries(after uint64, to *logstore.Store) (kept, lost uint64, err error) {
	if r.store == nil {
		return 0, 0, nil
	}
	for ; ; kept++ {
		var entry hashiraft.Log
		if r.store.GetLog(after+kept+1, &entry) != nil {
			break
		}
		if entry.Type != hashiraft.LogCommand {
			entry.Type, entry.Data = hashiraft.LogNoop, nil
		}
		entry.Term = firstTerm
		if err := to.StoreLog(&entry); err != nil {
			return kept, 0, err
		}
	}
	// Either may be beyond reading, and then tells nothing.
	var durable uint64
	_ = r.store.Load(durableKey, &durable)
	last, _ := r.store.LastIndex()
	return kept, max(last, durable, r.store.Snapshot().Index, after+kept) - (after + kept), nil
}
