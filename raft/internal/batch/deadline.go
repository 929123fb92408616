package batch

import (
	"context"
	"sync/atomic"
	"time"
)

// deadlineSharing is how long a deadline is handed out after it was made.
const deadlineSharing = 100 * time.Millisecond

// Deadlines hands out time limits of one length. Requests that arrive close together share one,
// because a timer for each request would cost more than the request's share of a log entry.
type Deadlines struct {
	alive  context.Context
	length time.Duration
	latest atomic.Pointer[Deadline]
}

// NewDeadlines returns a source of deadlines that end after length, or when alive does.
func NewDeadlines(alive context.Context, length time.Duration) *Deadlines {
	return &Deadlines{alive: alive, length: length}
}

// Deadline is a context that ends when its time is up, or when the node stops.
type Deadline struct {
	context.Context
	Began time.Time
}

// Next returns the deadline for a request that starts now.
func (d *Deadlines) Next() *Deadline {
	if shared := d.latest.Load(); shared != nil && time.Since(shared.Began) < deadlineSharing {
		return shared
	}
	ctx, cancel := context.WithCancel(d.alive)
	time.AfterFunc(d.length, cancel)
	fresh := &Deadline{ctx, time.Now()}
	d.latest.Store(fresh)
	return fresh
}
