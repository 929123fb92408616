package fsm

import (
	"sync"

	"github.com/keelson-config/keelson/core"
)

// Outcome is what became of a command.
type Outcome uint8

const (
	// Unknown means that this node cannot tell, because its storage has failed or a snapshot took it past the entry.
	Unknown Outcome = iota
	// Accepted means that the store applied the entry.
	Accepted
	// Stale means that the entry changed nothing, because it was prepared against an older state.
	Stale
)

// recentOutcomes remembers the outcomes of the latest commands by index. Apply needs that because
// a commit notice may get an entry applied before the library hands it over.
type recentOutcomes [256]struct {
	index   uint64
	outcome Outcome
}

func (r *recentOutcomes) put(index uint64, outcome Outcome) {
	slot := &r[index%uint64(len(r))]
	slot.index, slot.outcome = index, outcome
}

func (r *recentOutcomes) at(index uint64) Outcome {
	if slot := r[index%uint64(len(r))]; slot.index == index {
		return slot.outcome
	}
	return Unknown
}

// recentDigests holds the store's digest after each of the latest entries,
// so that nodes which go on applying entries can still compare their states at one index.
type recentDigests struct {
	mu     sync.Mutex
	latest [1024]indexedDigest
}

type indexedDigest struct {
	index uint64
	core.Digest
}

func (d *recentDigests) put(index uint64, digest core.Digest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.latest[index%uint64(len(d.latest))] = indexedDigest{index, digest}
}

func (d *recentDigests) at(index uint64) core.Digest {
	d.mu.Lock()
	defer d.mu.Unlock()
	if found := d.latest[index%uint64(len(d.latest))]; found.index == index {
		return found.Digest
	}
	return core.Digest{}
}

// DigestAt returns the checksum of the store's state at an index, or the zero Digest if that index is not recent.
func (f *FSM) DigestAt(index uint64) core.Digest { return f.digests.at(index) }
