package raft

import (
	"context"
	"sync"

	"github.com/keelson-config/keelson/raft/internal/peer"
)

// AnswerWith sets the function with which this node answers another member's Ask.
func (n *Node) AnswerWith(answer func(question []byte) []byte) { n.answer.Store(&answer) }

// Ask sends a question to every other member, and returns their answers by id. The answer is nil for a member that
// takes over a second.
func (n *Node) Ask(ctx context.Context, question []byte) map[string][]byte {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	answers := map[string][]byte{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, id := range n.consensus.others() {
		asking.Go(func() {
			answer, _ := peer.Call[[]byte](ctx, n.peers, id, "Answer", question)
			mu.Lock()
			defer mu.Unlock()
			answers[id] = answer
		})
	}
	asking.Wait()
	return answers
}

// WaitReplicated returns once every other member has applied all that this one has, or after a second.
func (n *Node) WaitReplicated(ctx context.Context) {
	last, known := n.fsm.LastApplied()
	if !known {
		return // the last entry came in a snapshot, so this node is the one that was behind
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for _, id := range n.consensus.others() {
		// Errors are ignored. A node that does not answer is out of touch, and tells its own clients so.
		asking.Go(func() { _, _ = peer.Call[bool](ctx, n.peers, id, waitAppliedMethod, last) })
	}
	asking.Wait()
}
