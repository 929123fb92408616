package fsm

import (
	"context"
	"sync"
	"sync/atomic"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/raft/internal/logstore"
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

// AppliedIndex returns the highest index that readers of the store can see.
func (f *FSM) AppliedIndex() uint64 { return f.progress.index.Load() }

// NextAdvance returns nil once AppliedIndex has reached index. Until then it returns a channel that is closed when
// AppliedIndex next rises.
func (f *FSM) NextAdvance(index uint64) <-chan struct{} { return f.progress.next(index) }

// LastApplied returns the entry at AppliedIndex. It is not known just after a snapshot has replaced the log.
func (f *FSM) LastApplied() (at logstore.Point, known bool) {
	var last hashiraft.Log
	err := f.config.Disk.GetLog(f.AppliedIndex(), &last)
	return logstore.Point{Index: last.Index, Term: last.Term}, err == nil
}

// LearnCommit takes a leader's notice that an entry is committed.
// The FSM applies up to that entry as soon as this node's log holds it.
func (f *FSM) LearnCommit(committed logstore.Point) {
	for committed.Index > f.AppliedIndex() {
		known := f.noticed.Load()
		if known != nil && known.Index >= committed.Index {
			return
		}
		if f.noticed.CompareAndSwap(known, &committed) {
			wake.Up(f.noticeDue)
			return
		}
	}
}

// LogWritten tells the FSM that the log has changed, and so may now hold the entry that a commit notice named.
func (f *FSM) LogWritten() {
	if f.pendingNotice() != nil {
		wake.Up(f.noticeDue)
	}
}

// pendingNotice returns the entry that the latest commit notice named, unless it has been applied.
func (f *FSM) pendingNotice() *logstore.Point {
	if noticed := f.noticed.Load(); noticed != nil && noticed.Index > f.AppliedIndex() {
		return noticed
	}
	return nil
}

// ApplyCommitNotices applies the entries that LearnCommit is told of, until ctx ends.
func (f *FSM) ApplyCommitNotices(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.noticeDue:
			if noticed := f.pendingNotice(); noticed != nil && f.config.Disk.Holds(*noticed) {
				f.catchUp(noticed.Index)
			}
		}
	}
}
