package fence

import (
	"sync"
	"time"
)

// quorumSpan is the latest stretch of time throughout which the cluster is known to have had a quorum.
type quorumSpan struct {
	// maxGap is the longest break that does not end a stretch.
	maxGap time.Duration

	mu       sync.Mutex
	from, to time.Time
}

// add merges a period into the known one. If the two are more than maxGap apart, it keeps the later.
func (q *quorumSpan) add(from, to time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.to.IsZero() || from.Sub(q.to) > q.maxGap:
		q.from, q.to = from, to
	case q.from.Sub(to) <= q.maxGap:
		if from.Before(q.from) {
			q.from = from
		}
		if to.After(q.to) {
			q.to = to
		}
	}
}

func (q *quorumSpan) span() (from, to time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.from, q.to
}

// heldSince reports whether the quorum has held from that moment until now.
func (q *quorumSpan) heldSince(moment time.Time) bool {
	from, to := q.span()
	return !to.IsZero() && !from.After(moment) && time.Since(to) <= q.maxGap
}
