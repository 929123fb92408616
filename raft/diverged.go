package raft

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/peer"
)

// compareWith compares this node's checksum with the leader's. The node is unhealthy for as long as they are known to
// differ.
func (v *verifier) compareWith(ctx context.Context, leader string) {
	at, known := v.fsm.LastApplied()
	own := v.fsm.DigestAt(at.Index)
	if !known || own == (core.Digest{}) {
		return
	}
	digestOf := func(ctx context.Context, id string) core.Digest {
		ctx, cancel := context.WithTimeout(ctx, statusTimeout)
		defer cancel()
		digest, _ := peer.Call[core.Digest](ctx, v.peers, id, "Digest", at) // zero if there is no answer
		return digest
	}
	if leader == v.self {
		// Winning an election does not make a diverged state right, and a leader would spread it with its snapshots.
		// So it steps down, unless a majority has the same state.
		agrees := func(ctx context.Context, id string) bool { return digestOf(ctx, id) == own }
		if v.diverged.Load() != nil && !v.consensus.majority(ctx, agrees) {
			v.stepDown()
		} else {
			v.diverged.Store(nil)
		}
		return
	}
	switch digestOf(ctx, leader) {
	case core.Digest{}:
	case own:
		v.diverged.Store(nil)
	default:
		if v.diverged.Load() == nil {
			v.diverged.Store(new(v.saveDivergedState(own.Revision)))
		}
		v.limitedLog.Error((*v.diverged.Load()).Error(), "revision", own.Revision, "leader", leader)
	}
}

// saveDivergedState writes a backup at once, before later writes push data that only this node has out of its history
// and its log. It returns the node's reason for being unhealthy.
func (v *verifier) saveDivergedState(revision uint64) error {
	name := fmt.Sprintf("diverged-%d.backup", revision)
	var err error
	// Keep an earlier backup instead: it is closer to the fault, and restarts must not fill the disk with more.
	if earlier, _ := fs.Glob(os.DirFS(v.disk.Dir), "diverged-*.backup"); len(earlier) > 0 {
		name = earlier[0]
	} else {
		err = writeBackup(v.alive, v.store, filepath.Join(v.disk.Dir, name))
	}
	saved := "Its state is saved as " + name + " in its Raft folder. "
	if err != nil {
		v.logger.Error("cannot save this node's diverged state", "error", err)
		saved = ""
	}
	return core.Errorf(core.ErrUnavailable,
		"this node's state differs from the leader's, and either may hold the only copy of a write. %s"+
			"First save each node's state with `keelson backup --local`. "+
			"`keelson cluster verify` then shows the odd one: "+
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
