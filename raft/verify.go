package raft

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

const verifyTimeout = 40 * time.Second

// digests holds the store's digest after each of the latest entries, so that busy nodes can still compare at one index.
type digests struct {
	mu     sync.Mutex
	latest [1024]indexedDigest
}

type indexedDigest struct {
	index uint64
	core.Digest
}

func (d *digests) put(index uint64, digest core.Digest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.latest[index%uint64(len(d.latest))] = indexedDigest{index, digest}
}

// at returns the zero Digest for an index that is not among the latest.
func (d *digests) at(index uint64) core.Digest {
	d.mu.Lock()
	defer d.mu.Unlock()
	if found := d.latest[index%uint64(len(d.latest))]; found.index == index {
		return found.Digest
	}
	return core.Digest{}
}

// lastApplied is not known just after a snapshot has replaced the log.
func (n *Node) lastApplied() (at point, known bool) {
	var last hashiraft.Log
	err := n.disk.GetLog(n.fsm.progress.index.Load(), &last)
	return point{Index: last.Index, Term: last.Term}, err == nil
}

// Digest returns this node's at a committed entry.
func (s service) Digest(at point, digest *core.Digest) error {
	err := s.node.reach(s.node.alive, at)
	*digest = s.node.fsm.digests.at(at.Index)
	return err
}

// Check is this node's part in Verify.
func (s service) Check(at point, check *clusterinfo.NodeCheck) error {
	*check = s.node.check(at)
	return nil
}

func (n *Node) check(at point) clusterinfo.NodeCheck {
	found := clusterinfo.NodeCheck{ID: n.NodeID()}
	err := n.reach(n.alive, at)
	if digest := n.fsm.digests.at(at.Index); err == nil && digest != (core.Digest{}) {
		found.Hash = fmt.Sprintf("%x-%016x", digest.Bytes, digest.Sum)
	}
	n.fsm.whileHealthy(func() error {
		n.fsm.busy.stop() // reading a large engine takes long, and is no stall
		damage := n.fsm.store.Check(n.alive)
		if damage != nil {
			err = fmt.Errorf("%w; it is being rebuilt", damage)
		}
		return damage
	})
	first, _, _ := n.disk.Range()
	if damage := errors.Join(n.disk.CheckSnapshot(), n.disk.CheckEntries(first)); damage != nil {
		n.logger.Error("a new snapshot will replace what is damaged", "error", damage)
		n.fsm.bytes.Store(snapshotNow)
		err = errors.Join(err, fmt.Errorf("%w; a new snapshot will replace it", damage))
	}
	if err != nil {
		found.Problem = err.Error()
	} else if found.Hash == "" {
		found.Problem = "it has gone past that revision; verify again"
	}
	return found
}

// Verify has every member check what it stores, and compares their states at one revision.
func (n *Node) Verify(ctx context.Context) (clusterinfo.Verification, error) {
	if err := n.Linearize(ctx); err != nil {
		return clusterinfo.Verification{}, err
	}
	at, known := n.lastApplied()
	if !known {
		snapshot, err := n.disk.LatestSnapshot()
		if err != nil {
			return clusterinfo.Verification{}, err
		}
		at = point{Index: snapshot.Index, Term: snapshot.Term}
	}
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	members := n.members()
	result := clusterinfo.Verification{OK: true, Revision: n.fsm.digests.at(at.Index).Revision, Nodes: make([]clusterinfo.NodeCheck, len(members))}
	var asking sync.WaitGroup
	for i, member := range members {
		asking.Go(func() {
			var err error
			if id := string(member.ID); id == n.NodeID() {
				result.Nodes[i] = n.check(at)
			} else if result.Nodes[i], err = call[clusterinfo.NodeCheck](ctx, n.peer(id), "Check", at); err != nil {
				result.Nodes[i] = clusterinfo.NodeCheck{ID: id, Problem: noAnswer}
			}
		})
	}
	asking.Wait()

	sharing, hashed := map[string]int{}, 0
	for _, node := range result.Nodes {
		if node.Hash != "" {
			sharing[node.Hash]++
			hashed++
		}
	}
	for i := range result.Nodes {
		node := &result.Nodes[i]
		if node.Problem == "" && sharing[node.Hash] <= hashed/2 {
			node.Problem = "most nodes do not share its state"
		}
		result.OK = result.OK && node.Problem == ""
	}
	return result, nil
}
