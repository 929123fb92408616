package raft

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/logstore"
	"github.com/keelson-config/keelson/raft/internal/peer"
)

const verifyTimeout = 40 * time.Second

// verifier checks that this node's data is intact, and that the members' states are the same.
type verifier struct {
	alive     context.Context
	self      string
	consensus *consensus
	fsm       *fsm.FSM
	disk      *logstore.Store
	peers     *peer.Pool
	// waitApplied waits until this node has applied an entry, and stepDown gives up leadership.
	waitApplied func(context.Context, point) error
	stepDown    func()
	// diverged is where the verifier reports that this node's state differs from the leader's.
	diverged           *atomic.Pointer[error]
	logger, limitedLog *slog.Logger
	// store is set by Node.Start.
	store core.Replica
}

// checkOwn returns this node's checksum at a committed entry, and any damage in its engine, log or snapshot.
func (v *verifier) checkOwn(at point) clusterinfo.NodeCheck {
	found := clusterinfo.NodeCheck{ID: v.self}
	err := v.waitApplied(v.alive, at)
	if digest := v.fsm.DigestAt(at.Index); err == nil && digest != (core.Digest{}) {
		found.Hash = fmt.Sprintf("%x-%016x", digest.Bytes, digest.Sum)
	}
	if damage := v.fsm.CheckEngine(v.alive); damage != nil {
		err = fmt.Errorf("%w; it is being rebuilt", damage)
	}
	if damage := v.fsm.CheckDisk(); damage != nil {
		err = errors.Join(err, fmt.Errorf("%w; a new snapshot will replace it", damage))
	}
	if err != nil {
		found.Problem = err.Error()
	} else if found.Hash == "" {
		found.Problem = "it has gone past that revision; verify again"
	}
	return found
}

// checkAll has every member run checkOwn at the last entry that this node has applied, and compares the checksums.
func (v *verifier) checkAll(ctx context.Context) (clusterinfo.Verification, error) {
	at, known := v.fsm.LastApplied()
	if !known {
		snapshot, err := v.disk.LatestSnapshot()
		if err != nil {
			return clusterinfo.Verification{}, err
		}
		at = point{Index: snapshot.Index, Term: snapshot.Term}
	}
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	members := v.consensus.members()
	result := clusterinfo.Verification{
		Revision: v.fsm.DigestAt(at.Index).Revision, Nodes: make([]clusterinfo.NodeCheck, len(members)),
	}
	var asking sync.WaitGroup
	for i, member := range members {
		asking.Go(func() { result.Nodes[i] = v.checkMember(ctx, string(member.ID), at) })
	}
	asking.Wait()
	result.OK = compareChecksums(result.Nodes)
	return result, nil
}

func (v *verifier) checkMember(ctx context.Context, id string, at point) clusterinfo.NodeCheck {
	if id == v.self {
		return v.checkOwn(at)
	}
	check, err := peer.Call[clusterinfo.NodeCheck](ctx, v.peers, id, "Check", at)
	if err != nil {
		return clusterinfo.NodeCheck{ID: id, Problem: noAnswer}
	}
	return check
}

// compareChecksums marks each node whose checksum is not that of the majority.
// It reports whether all nodes are free of problems.
func compareChecksums(nodes []clusterinfo.NodeCheck) (ok bool) {
	sharing, hashed := map[string]int{}, 0
	for _, node := range nodes {
		if node.Hash != "" {
			sharing[node.Hash]++
			hashed++
		}
	}
	ok = true
	for i := range nodes {
		node := &nodes[i]
		if node.Problem == "" && sharing[node.Hash] <= hashed/2 {
			node.Problem = "most nodes do not share its state"
		}
		ok = ok && node.Problem == ""
	}
	return ok
}
