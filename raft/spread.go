package raft

import (
	"context"
	"sync"
)

// WaitReplicated returns once every other member has applied what this one has, or has had a second to.
func (n *Node) WaitReplicated(ctx context.Context) {
	last, known := n.lastApplied()
	if !known {
		return // it came in a snapshot, so this node is the one that was behind
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for _, id := range n.others() {
		// A node that does not answer is out of touch, and says so to its callers.
		asking.Go(func() { _, _ = call[bool](ctx, n.peer(id), "Reach", last) })
	}
	asking.Wait()
}

// Reach returns once this node has applied a committed entry.
func (s service) Reach(committed point, _ *bool) error {
	return s.node.reach(s.node.alive, committed)
}
