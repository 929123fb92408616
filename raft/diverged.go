package raft

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/keelson-config/keelson/core"
)

// compareWith makes this node unhealthy for as long as its state is known to differ from the leader's.
func (n *Node) compareWith(ctx context.Context, leader string) {
	at, known := n.lastApplied()
	own := n.fsm.digests.at(at.Index)
	if !known || own == (core.Digest{}) {
		return
	}
	digestOf := func(ctx context.Context, id string) core.Digest {
		ctx, cancel := context.WithTimeout(ctx, statusTimeout)
		defer cancel()
		digest, _ := call[core.Digest](ctx, n.peer(id), "Digest", at) // no answer is the zero Digest
		return digest
	}
	if leader == n.NodeID() {
		// Winning an election does not make a state right. This node would spread it with its snapshots.
		agrees := func(ctx context.Context, id string) bool { return digestOf(ctx, id) == own }
		if n.diverged.Load() != nil && !n.majority(ctx, agrees) {
			n.handOver()
		} else {
			n.diverged.Store(nil)
		}
		return
	}
	switch digestOf(ctx, leader) {
	case core.Digest{}:
	case own:
		n.diverged.Store(nil)
	default:
		if n.diverged.Load() == nil {
			n.diverged.Store(new(n.saveDivergedState(own.Revision)))
		}
		n.noisyLog.Error((*n.diverged.Load()).Error(), "revision", own.Revision, "leader", leader)
	}
}

// saveDivergedState writes a backup at once, before later writes push what only this node has out of its
// history and its log. It returns the node's reason for being unhealthy.
func (n *Node) saveDivergedState(revision uint64) error {
	name := fmt.Sprintf("diverged-%d.backup", revision)
	var err error
	// The first one is the closest to the fault, and restarts must not fill the disk with more.
	if earlier, _ := fs.Glob(os.DirFS(n.disk.Dir), "diverged-*.backup"); len(earlier) > 0 {
		name = earlier[0]
	} else {
		err = writeBackup(n.alive, n.fsm.store, filepath.Join(n.disk.Dir, name))
	}
	saved := "Its state is saved as " + name + " in its Raft folder. "
	if err != nil {
		n.logger.Error("cannot save this node's diverged state", "error", err)
		saved = ""
	}
	return core.Errorf(core.ErrUnavailable, "this node's state differs from the leader's, and either may hold the only copy of a write. %s"+
		"First save each node's state with `keelson backup --local`. `keelson cluster verify` then shows the odd one: "+
		"stop it, move its data folder aside and keep that, and start it again", saved)
}

func writeBackup(ctx context.Context, store core.Replica, path string) error {
	snapshot, err := store.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	draft, err := os.CreateTemp(filepath.Dir(path), "backup-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = snapshot.WriteTo(draft)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
