package raft

import (
	"errors"
	"fmt"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// startFSM runs before Raft does. It checks the engine against the log, and replays what the engine lacks.
func (n *Node) startFSM() error {
	mayErase := func(index uint64) error { return n.VetEngine(core.EngineData{Owner: n.NodeID(), Index: index}) }
	if err := n.fsm.Attach(n.alive, n.store, n.lastAtOpen, mayErase); err != nil {
		return err
	}
	if n.identity.Load().RecoveredFrom != 0 {
		if err := n.identity.update(func(id *identity) { id.RecoveredFrom = 0 }); err != nil {
			return err
		}
	}
	return n.fsm.Resume()
}

const lostLogAdvice = "Nothing was erased. If you have this node's current Raft folder, put it back. " +
	"Otherwise, for a lone node, `keelson rebuild` makes one from the engine; " +
	"a member of a cluster starts from an empty data folder, with --peers or --join"

// VetEngine is called before an engine's data is erased. If that data may be the only copy of some writes, it returns
// an error and stops the node, rather than let it roll back or start empty.
func (n *Node) VetEngine(found core.EngineData) error {
	id := n.identity.Load()
	// A node that is alone has no leader from which to get the erased data back.
	alone := id.Cluster == "" || len(id.Founders) == 1 && id.Founders[0] == id.Node && n.mesh.Contacts.Empty()
	var problem string
	switch {
	case found.Owner != id.Node && alone && (id.Cluster == "" || restoredSince(id.RecoveredAt, found.Revision)):
		problem = fmt.Sprintf("%s is older than the engine, which holds the data of a later node, %s. "+
			"If that Raft folder is the right one after all, move the engine's folder aside", n.disk.Dir, found.Owner)
	case found.Owner != id.Node, fsm.Covers(n.disk, n.lastAtOpen, found.Index):
		return nil
	case n.config.NoSync && !alone:
		return nil // a power cut took the end of its log, which NoSync allows
	default:
		// A member with an old Raft folder has also forgotten votes and entries that the others count on.
		problem = fmt.Sprintf("%s is older than the engine: the engine holds entry %d, but the Raft log ends at %d",
			n.disk.Dir, found.Index, max(n.lastAtOpen, n.disk.Snapshot().Index))
	}
	err := core.Errorf(core.ErrRefused, "%s. %s", problem, lostLogAdvice)
	// The node may be running by now: a database that was down at the start is vetted when it comes back.
	n.stop(err)
	return err
}

// restoredSince reports whether a revision comes from a restore after some moment. A restore sets the revision to the
// time in microseconds, a number that counting writes never reaches.
func restoredSince(moment time.Time, revision uint64) bool {
	const earliestRestore = 1e15 // the year 2001
	return revision > uint64(max(moment.UnixMicro(), earliestRestore))
}

// refuseForeignPeers stops a cluster of one whose peers belong to another cluster, because it would serve its own
// data as theirs. A node that was restored or recovered expects to find what is left of its old cluster, and so
// carries on; the fence raises an alarm if that cluster is still working.
func (n *Node) refuseForeignPeers() error {
	own := n.identity.Load()
	if len(n.consensus.members()) != 1 || own.Joining || own.Copy != "" {
		return nil
	}
	for _, answer := range n.mesh.Search(n.alive) {
		if refusal, refused := errors.AsType[*mesh.RefusedError](answer.Err); refused && refusal.Foreign {
			var documents int
			n.store.Read(func(v core.State) { documents = v.DocumentCount() })
			return fmt.Errorf("the peer %w. This node is a cluster of its own, "+
				"whose documents number %d, and two clusters cannot merge. "+
				"To keep this one, stop the other's nodes and move their data folders aside. "+
				"To join the other, move this node's aside. "+
				"To keep both, take the peer off this node's list", answer.Err, documents)
		}
	}
	return nil
}
