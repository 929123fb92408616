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

	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// Rebuilt says what Rebuild found.
type Rebuilt struct {
	// Base is the engine's state, or the old folder's snapshot if that was newer.
	Base storefmt.SnapshotInfo
	// Kept counts the old log's entries after Base that were copied. Lost counts those that damage made unreachable.
	Kept, Lost uint64
	// LogUnreadable means that the old log could not be read, so it is not known whether any entries followed Base.
	LogUnreadable bool
	// SetAside is where the old folder is now. It is empty if there was none.
	SetAside string
}

// Export writes the engine of a stopped node as a snapshot, and returns that node's id.
// copyName is the old folder's name for the node's rows in a database, if that can still be read.
type Export func(copyName string, to io.Writer) (node string, err error)

// Rebuild replaces a Raft folder that is lost, damaged or older than the engine. The new folder is that of a cluster
// of one. It holds the engine's state, and the entries after it that can be read from the old log. The old folder is
// kept under another name.
func Rebuild(dir string, export Export) (rebuilt Rebuilt, err error) {
	if _, err := os.Stat(filepath.Dir(dir)); err != nil {
		return rebuilt, fmt.Errorf("there is no data folder: %w", err)
	}
	old := openOldFolder(dir)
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
	if rebuilt.Base, err = storefmt.InspectSnapshot(fromStart()); err != nil {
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
		return startNewCluster(d, &old.identity, "Rebuilt from the storage engine")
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

// oldFolder is what can still be read of a Raft folder. Its store is nil if nothing can.
type oldFolder struct {
	store    *logstore.Store
	identity identity
}

func openOldFolder(dir string) *oldFolder {
	o := &oldFolder{}
	if _, err := os.Stat(dir); err != nil {
		return o
	}
	// The error is ignored. If a running node has locked the folder, it has locked the engine too, and the export
	// will say so.
	if store, err := logstore.Open(logstore.Config{Dir: dir}); err == nil {
		o.store = store
		if store.Load(identityKey, &o.identity) != nil {
			o.identity = identity{}
		}
	}
	return o
}

func (o *oldFolder) close() {
	if o.store != nil {
		_ = o.store.Close() // it was only read
		o.store = nil
	}
}

// canStartWith reports whether the folder is intact, and a node could start from it with an engine at that index.
func (o *oldFolder) canStartWith(engineIndex uint64) bool {
	if o.store == nil || fsm.CheckLog(o.store) != nil {
		return false
	}
	last, err := o.store.LastIndex()
	needsSnapshot := engineIndex < o.store.Snapshot().Index
	return err == nil && fsm.Covers(o.store, cmp.Or(o.identity.RecoveredFrom, last), engineIndex) &&
		(!needsSnapshot || o.store.CheckSnapshot() == nil)
}

// snapshotAfter opens the snapshot if it is intact and ends after an index. That happens when the engine has lost its
// last writes.
func (o *oldFolder) snapshotAfter(index uint64) (storefmt.SnapshotInfo, io.ReadCloser) {
	if o.store == nil {
		return storefmt.SnapshotInfo{}, nil
	}
	info, err := fsm.InspectSnapshot(o.store)
	if err != nil || info.Index <= index {
		return info, nil
	}
	latest, _ := o.store.LatestSnapshot() // InspectSnapshot has just read it
	_, source, _ := o.store.Snapshots.Open(latest.ID)
	return info, source
}

// copyEntries appends the entries after an index to a new folder, up to the first that cannot be read.
func (o *oldFolder) copyEntries(after uint64, to *logstore.Store) (kept, lost uint64, err error) {
	if o.store == nil {
		return 0, 0, nil
	}
	for ; ; kept++ {
		var entry hashiraft.Log
		if o.store.GetLog(after+kept+1, &entry) != nil {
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
	// Errors are ignored: a value that cannot be read stays 0, and so does not add to the count.
	var durable uint64
	_ = o.store.Load(fsm.DurableKey, &durable)
	last, _ := o.store.LastIndex()
	return kept, max(last, durable, o.store.Snapshot().Index, after+kept) - (after + kept), nil
}
