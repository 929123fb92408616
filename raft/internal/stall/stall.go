// Package stall notices a disk write, an engine call or a commit that neither ends nor fails. Raft cannot notice that:
// a leader's heartbeats go on whatever else is stuck, so no other node would replace it. Start with [NewDetector].
package stall

import (
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
)

// Stopwatch times one operation after another. Any goroutine may read it.
type Stopwatch struct{ started atomic.Int64 }

// processStart lets a Stopwatch keep a reading of the monotonic clock in an integer.
var processStart = time.Now()

// Start marks the beginning of an operation.
func (s *Stopwatch) Start() { s.started.Store(int64(time.Since(processStart)) + 1) }

// Stop marks its end.
func (s *Stopwatch) Stop() { s.started.Store(0) }

// elapsed returns how long the current operation has taken, or 0 between operations.
func (s *Stopwatch) elapsed() time.Duration {
	if started := s.started.Load(); started != 0 {
		return time.Since(processStart) - time.Duration(started)
	}
	return 0
}

// Detector watches one node. It is safe for concurrent use.
type Detector struct {
	// Limit is how long an operation may take before it counts as stalled.
	Limit time.Duration
	// Disk times writes to the Raft log.
	Disk Stopwatch

	commit          Stopwatch
	timedOutCommits atomic.Int32
	stalled         atomic.Pointer[error]
}

// minLimit leaves time for the largest entry on a slow disk, however short the election time-out is.
const minLimit = 4 * time.Second

// NewDetector returns a Detector whose Limit suits the election time-out.
func NewDetector(electionTimeout time.Duration) *Detector {
	return &Detector{Limit: max(minLimit, 4*electionTimeout)}
}

// CommitLimit is how long a leader may be stuck before it should step down. It doubles with each commit that has
// exceeded it, up to 16 times Limit. Otherwise no leader of a very slow cluster would last through one commit.
func (d *Detector) CommitLimit() time.Duration { return d.Limit << min(d.timedOutCommits.Load(), 4) }

// StartCommit marks the moment at which the leader hands an entry to Raft.
func (d *Detector) StartCommit() { d.commit.Start() }

// EndCommit marks the moment at which that entry was committed, or failed.
func (d *Detector) EndCommit(succeeded bool) {
	switch took := d.commit.elapsed(); {
	case took > d.CommitLimit():
		d.timedOutCommits.Add(1)
	case succeeded && took < d.Limit:
		d.timedOutCommits.Store(0)
	}
	d.commit.Stop()
}

// Check updates Err, and reports whether this node should step down if it leads. engine times calls to the store.
func (d *Detector) Check(engine *Stopwatch) (stepDown bool) {
	var stalled *error
	switch {
	case d.Disk.elapsed() > d.Limit:
		stalled = new(core.Errorf(core.ErrUnavailable,
			"this node's disk is stalled: a write to its Raft log has taken over %v", d.Limit))
	case engine.elapsed() > d.Limit:
		stalled = new(core.Errorf(core.ErrUnavailable,
			"this node's storage engine is stalled: a call has taken over %v", d.Limit))
	}
	d.stalled.Store(stalled)
	return max(d.Disk.elapsed(), engine.elapsed(), d.commit.elapsed()) > d.CommitLimit()
}

// Err describes the stall of this node's disk or engine that the last Check found. It is nil if there was none.
func (d *Detector) Err() error {
	if stalled := d.stalled.Load(); stalled != nil {
		return *stalled
	}
	return nil
}
