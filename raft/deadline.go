package raft

import (
	"context"
	"sync/atomic"
	"time"
)

// deadlineGrain is how close together requests must come to share a deadline.
const deadlineGrain = 100 * time.Millisecond

// deadlines hands out time limits of one length. A timer for each request would cost more than its place in the log.
type deadlines struct {
	alive  context.Context
	length time.Duration
	latest atomic.Pointer[deadline]
}

// deadline is a context that ends when its time is up, or the node stops.
type deadline struct {
	context.Context
	began time.Time
}

func (d *deadlines) next() *deadline {
	if shared := d.latest.Load(); shared != nil && time.Since(shared.began) < deadlineGrain {
		return shared
	}
	ctx, cancel := context.WithCancel(d.alive)
	time.AfterFunc(d.length, cancel)
	fresh := &deadline{ctx, time.Now()}
	d.latest.Store(fresh)
	return fresh
}
