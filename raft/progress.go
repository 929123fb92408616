package raft

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/keelson-config/keelson/internal/wake"
)

// progress is the highest index that readers of the store can see.
type progress struct {
	index atomic.Uint64
	mu    sync.Mutex
	// moved is made by the first waiter, and closed by the next advance.
	moved chan struct{}
}

func (p *progress) advance(index uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if index <= p.index.Load() {
		return
	}
	p.index.Store(index)
	if p.moved != nil {
		close(p.moved)
		p.moved = nil
	}
}

// next returns nil once the index is reached, and else a channel that the next advance closes.
func (p *progress) next(index uint64) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.index.Load() >= index {
		return nil
	}
	if p.moved == nil {
		p.moved = make(chan struct{})
	}
	return p.moved
}

// learnCommit has the FSM apply up to a committed entry as soon as this node's log holds it.
func (n *Node) learnCommit(committed point) {
	for committed.Index > n.fsm.progress.index.Load() {
		known := n.heardCommit.Load()
		if known != nil && known.Index >= committed.Index {
			return
		}
		if n.heardCommit.CompareAndSwap(known, &committed) {
			wake.Up(n.commitDue)
			return
		}
	}
}

// pendingCommit returns the entry that was heard to be committed, if it is not applied yet.
func (n *Node) pendingCommit() *point {
	if heard := n.heardCommit.Load(); heard != nil && heard.Index > n.fsm.progress.index.Load() {
		return heard
	}
	return nil
}

func (n *Node) applyHeardCommits() {
	for {
		select {
		case <-n.alive.Done():
			return
		case <-n.commitDue:
			if heard := n.pendingCommit(); heard != nil && n.disk.Holds(*heard) {
				n.fsm.catchUp(heard.Index)
			}
		}
	}
}

// reach waits until readers can see a committed entry.
func (n *Node) reach(ctx context.Context, committed point) error {
	if n.fsm.progress.index.Load() >= committed.Index {
		return nil
	}
	n.learnCommit(committed)
	ctx, cancel := context.WithTimeout(ctx, leaderWait)
	defer cancel()
	for {
		moved := n.fsm.progress.next(committed.Index)
		if moved == nil {
			return nil
		}
		select {
		case <-moved:
		case <-n.alive.Done():
			return errStopping
		case <-ctx.Done():
			if err := n.storageFault(); err != nil {
				return err
			}
			return errCatchingUp
		}
	}
}
