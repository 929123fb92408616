package raft

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// startFSM runs before Raft does. It does not take the engine's word for its index.
func (n *Node) startFSM() error {
	if err := checkLog(n.disk); err != nil {
		return fmt.Errorf("%w; %s", err, logstore.DamageCure)
	}
	index := n.fsm.store.AppliedIndex()
	if err := n.disk.CheckSnapshot(); err != nil {
		if index < n.disk.Snapshot().Index {
			return fmt.Errorf("%w; %s", err, logstore.DamageCure)
		}
		n.logger.Error("the engine is whole, so a new snapshot will replace a damaged one", "error", err)
		n.fsm.bytes.Store(snapshotNow)
	}
	if !reaches(n.disk, n.lastAtOpen, index) {
		if err := n.VetEngine(core.EngineData{Owner: n.NodeID(), Index: index}); err != nil {
			return err
		}
		n.logger.Warn("rebuilding the engine, which is ahead of a Raft log that is not synced", "engineIndex", index, "logIndex", n.lastAtOpen)
		if err := n.fsm.store.Reset(n.alive); err != nil {
			return err
		}
	}
	if n.identity.Load().RecoveredFrom != 0 {
		if err := n.updateIdentity(func(id *identity) { id.RecoveredFrom = 0 }); err != nil {
			return err
		}
	}

	first, last, err := n.disk.Range()
	if err != nil {
		return err
	}
	committed, err := knownCommitted(n.disk, first, last)
	if err != nil {
		return err
	}
	n.fsm.noteCommitted(committed)
	return n.fsm.resume()
}

func checkLog(d *logstore.Store) error {
	var durable uint64
	if err := d.Load(durableKey, &durable); err != nil {
		return err
	}
	return d.CheckWhole(d.Snapshot().Index, durable)
}

// reaches reports whether a folder whose log ends at last holds the state at an index.
func reaches(d *logstore.Store, last, index uint64) bool {
	if index <= max(last, d.Snapshot().Index) {
		return true
	}
	info, err := inspectSnapshot(d)
	return err == nil && index <= info.Index
}

// inspectSnapshot reads all of the latest snapshot, if there is one. It may hold more entries than
// the library's index for it says, because commit notices take the FSM ahead of the library.
func inspectSnapshot(d *logstore.Store) (info core.SnapshotInfo, err error) {
	latest, err := d.LatestSnapshot()
	if err != nil || latest.Index == 0 {
		return info, err
	}
	_, source, err := d.Snapshots.Open(latest.ID)
	if err != nil {
		return info, err
	}
	defer source.Close()
	return core.InspectSnapshot(source)
}

const lostLogCure = "Nothing was erased. If you have this node's current Raft folder, put it back. Otherwise, for a lone node, " +
	"`keelson rebuild` makes one from the engine; a member of a cluster starts from an empty data folder, with --peers or --join"

// VetEngine stops the node rather than let it roll back, or start empty, over an engine that may hold the only copy.
func (n *Node) VetEngine(found core.EngineData) error {
	id := n.identity.Load()
	// Only a leader can bring back what is given up here.
	alone := id.Cluster == "" || len(id.Founders) == 1 && id.Founders[0] == id.Node && n.mesh.Book.Empty()
	var problem string
	switch {
	case found.Owner != id.Node && alone && (id.Cluster == "" || restoredSince(id.RecoveredAt, found.Revision)):
		problem = fmt.Sprintf("%s is older than the engine, which holds the data of a later node, %s. "+
			"If that Raft folder is the right one after all, move the engine's folder aside", n.disk.Dir, found.Owner)
	case found.Owner != id.Node, reaches(n.disk, n.lastAtOpen, found.Index):
		return nil
	case n.config.NoSync && !alone:
		return nil // it has lost the end of its log in a power cut, as it was told that it may
	default:
		// Such a member has also forgotten votes and entries that the others count on.
		problem = fmt.Sprintf("%s is older than the engine: the engine holds entry %d, but the Raft log ends at %d",
			n.disk.Dir, found.Index, max(n.lastAtOpen, n.disk.Snapshot().Index))
	}
	err := core.Errorf(core.ErrRefused, "%s. %s", problem, lostLogCure)
	// A database that was down at the start is vetted while the node runs.
	n.stop(err)
	return err
}

// restoredSince reports whether a revision comes from a restore after some moment.
// A restore moves the revision to the clock's microseconds, which counting writes never reaches.
func restoredSince(moment time.Time, revision uint64) bool {
	const earliestRestore = 1e15 // the year 2001
	return revision > uint64(max(moment.UnixMicro(), earliestRestore))
}

// rejoin gives a node that has lost its Raft folder the cluster that its peers have. It never founds one.
func (n *Node) rejoin() error {
	// This node does not answer yet, so its own address among the peers takes the whole time.
	ctx, cancel := context.WithTimeout(n.alive, 2*n.config.ElectionTimeout)
	defer cancel()
	existing, err := clusterAmong(n.mesh.Search(ctx))
	if existing != nil {
		return n.adopt(existing)
	}
	if err == nil && len(n.mesh.Seeds) > 0 {
		err = errors.New("none of its peers answers with a cluster to rejoin")
	}
	return errors.Join(fmt.Errorf("this node has run before, as %s shows, but its Raft folder %s is missing or empty. %s",
		strings.Join(n.config.EngineFolders, " and "), n.disk.Dir, lostLogCure), err)
}
