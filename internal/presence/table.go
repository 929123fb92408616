package presence

import (
	"hash/maphash"
	"strings"
	"sync"
	"time"

	"github.com/keelson-config/keelson/core"
)

// Trace is a client's latest read of, or report on, one document or a whole namespace.
type Trace struct {
	Client Client
	Doc    core.DocID
	// Revision is that of the state which the client read, or reports on.
	Revision uint64
	Time     time.Time
	// Rejected and Reason are set if the client has reported that it could not use the document.
	Rejected bool
	Reason   string
}

const (
	shards = 16
	// A Table keeps at least the latest 16 MiB of traces, some 50,000 usual ones, and at most twice that.
	shardGeneration = 16 << 20 / shards
	traceOverhead   = 256
)

func (t *Trace) size() int {
	c := &t.Client
	return traceOverhead + len(c.Name) + len(c.Labels) + len(c.Agent) +
		len(t.Doc.Namespace) + len(t.Doc.DataID) + len(t.Reason)
}

// Table holds the most recent traces. It is safe for concurrent use, and its zero value is an empty table.
type Table struct{ shards [shards]shard }

// shard is keyed by the hash of a client and a document. A collision would only lose a trace.
// It holds two generations: when newer is full, older is dropped and newer takes its place.
type shard struct {
	mu           sync.Mutex
	newer, older map[uint64]*Trace
	// size is that of the traces in newer.
	size int
}

var seed = maphash.MakeSeed()

// Put replaces the trace of that client and document.
func (t *Table) Put(trace Trace) {
	key := maphash.Comparable(seed, struct {
		Identity
		core.DocID
	}{trace.Client.Identity(), trace.Doc})
	s := &t.shards[key%shards]
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newer == nil || s.size >= shardGeneration {
		s.newer, s.older, s.size = map[uint64]*Trace{}, s.newer, 0
	}
	kept := s.newer[key]
	s.size += trace.size()
	if kept != nil {
		s.size -= kept.size()
	} else {
		delete(s.older, key)
		// The names are copied because they may be substrings of a long request, and would keep it in memory.
		doc := core.DocID{Namespace: strings.Clone(trace.Doc.Namespace), DataID: strings.Clone(trace.Doc.DataID)}
		kept = &Trace{Doc: doc}
		s.newer[key] = kept
	}
	trace.Doc = kept.Doc
	*kept = trace
}

// Each visits every trace. visit runs under a lock, so it must be quick and must not call the table.
func (t *Table) Each(visit func(*Trace)) {
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		for _, generation := range []map[uint64]*Trace{s.older, s.newer} {
			for _, trace := range generation {
				visit(trace)
			}
		}
		s.mu.Unlock()
	}
}
