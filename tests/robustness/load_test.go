//go:build linux && (amd64 || arm64)

package robustness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/tests/robustness/internal/history"
)

const (
	// writersPerNode also read. One more client only reads, so that it is never stuck in a write.
	writersPerNode = 4
	// breather spaces the calls of a client that has failed, or that the round is not waiting for.
	breather = 40 * time.Millisecond
)

// load is the clients of one round, and their record.
type load struct {
	client *client
	shelf  shelf
	random *rand.Rand
	began  time.Time

	// working ends new operations, calling those under way, and watching the watches.
	working, calling, watching          context.Context
	stopWork, abandonCalls, stopWatches context.CancelFunc
	workers, watchers                   sync.WaitGroup
	clients                             int
	followers                           []*watcher

	// answered counts definite answers. Past allowance, clients slow down, which bounds a round.
	answered, allowance   atomic.Int64
	acknowledged, refused atomic.Int64
	writes                atomic.Int64
	// readOnly keeps the clients from starting writes, so that a fault can place each log entry itself.
	readOnly atomic.Bool
	// lastSeen gives conditional writes a fair chance.
	lastSeen [groupCount][history.GroupSize]atomic.Uint64

	mu     sync.Mutex
	record history.Round
	found  []history.Violation
}

func newLoad(ctx context.Context, client *client, s shelf, seed uint64) *load {
	l := &load{client: client, shelf: s, random: rand.New(rand.NewPCG(seed, 0)), began: time.Now()}
	l.record.LocalReads = map[string][]history.LocalRead{}
	l.calling, l.abandonCalls = context.WithCancel(ctx)
	l.working, l.stopWork = context.WithCancel(l.calling)
	l.watching, l.stopWatches = context.WithCancel(ctx)
	return l
}

func (l *load) fork() *rand.Rand { return rand.New(rand.NewPCG(l.random.Uint64(), 0)) }

// attach gives a node its clients, its local reader and its watchers.
func (l *load) attach(m *member) {
	for i := range writersPerNode + 1 {
		l.clients++
		client, random := l.clients, l.fork()
		l.workers.Go(func() {
			for l.working.Err() == nil {
				op := l.invent(random, i < writersPerNode && !l.readOnly.Load())
				op.Client = client
				if !l.run(l.calling, m, &op) || l.answered.Load() > l.allowance.Load() || l.readOnly.Load() {
					pause(l.working, breather)
				}
			}
		})
	}
	random := l.fork()
	l.workers.Go(func() {
		for pause(l.working, breather/4) {
			l.readLocally(m, random.IntN(groupCount), random.IntN(history.GroupSize))
		}
	})
	l.follow("the stream", []*member{m}, allGroups, l.stream)
	l.follow("the long poll", []*member{m}, []int{l.random.IntN(groupCount)}, l.poll("5m"))
}

var allGroups, allDocs = []int{0, 1, 2}, []int{0, 1, 2}

func (l *load) invent(random *rand.Rand, writes bool) history.Op {
	op, docs := history.Op{Group: random.IntN(groupCount)}, random.Perm(history.GroupSize)
	if !writes || random.IntN(2) == 0 {
		op.Docs = docs[:pick(random, 1, 1, history.GroupSize)]
		return op
	}
	for _, doc := range docs[:pick(random, 1, 1, 1, 2, 3)] {
		edit := history.Edit{Doc: doc, Delete: random.IntN(6) == 0, Conditional: random.IntN(3) == 0}
		if edit.Conditional {
			edit.IfVersion = l.lastSeen[op.Group][doc].Load()
		}
		op.Edits = append(op.Edits, edit)
	}
	return op
}

// run performs and records an operation, and reports whether it got a definite answer.
func (l *load) run(ctx context.Context, m *member, op *history.Op) bool {
	if op.Node = m.slot; op.Edits != nil {
		op.ID = fmt.Sprint("w", l.writes.Add(1))
	}
	op.Call = int64(time.Since(l.began))
	err := l.client.perform(ctx, m, l.shelf, op)
	op.Return = int64(time.Since(l.began))
	if err != nil {
		l.violate(history.KnownAnswers, "%v", err)
	}
	l.mu.Lock()
	l.record.Ops = append(l.record.Ops, *op)
	l.mu.Unlock()

	switch {
	case op.Outcome == history.NotApplied && op.Edits != nil:
		l.refused.Add(1)
	case op.Outcome == history.Done && op.Edits != nil:
		l.acknowledged.Add(1)
		for _, edit := range op.Edits {
			if l.lastSeen[op.Group][edit.Doc].Store(op.Version); edit.Delete {
				l.lastSeen[op.Group][edit.Doc].Store(0)
			}
		}
	}
	if !definite(op) {
		return false
	}
	l.answered.Add(1)
	return true
}

func definite(op *history.Op) bool {
	return op.Outcome != history.Unknown && op.Outcome != history.NotApplied
}

// readLocally reads as an application does. A read that may have spanned a restart is left out.
func (l *load) readLocally(m *member, group, doc int) {
	start := m.starts.Load()
	got := l.client.get(l.calling, m, "/v1/config/"+namespace+"/"+l.shelf.dataID(group, doc))
	var view struct{ Write string }
	if got.status == 0 || m.starts.Load() != start {
		return
	}
	if got.status != http.StatusNotFound && got.decode(&view) != nil {
		l.unexpected("a local read of "+m.name, got)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	process := fmt.Sprintf("start %d of %s", start, m.name)
	l.record.LocalReads[process] = append(l.record.LocalReads[process], history.LocalRead{Group: group, Doc: doc, Write: view.Write})
}

// unexpected allows only what a node that is down, or still starting, answers.
func (l *load) unexpected(what string, got answer) {
	if got.status != 0 && got.status != http.StatusServiceUnavailable {
		l.violate(history.KnownAnswers, "%s got %v", what, got)
	}
}

func (l *load) violate(guarantee history.Guarantee, format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.found = append(l.found, history.Violated(guarantee, format, args...))
}

// end abandons whatever is under way.
func (l *load) end() {
	l.abandonCalls()
	l.stopWatches()
	l.workers.Wait()
	l.watchers.Wait()
}

func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
