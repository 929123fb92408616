// Package batch gathers concurrent requests into groups, so that many writes share one log entry or one call to the
// leader, and many reads share one check of leadership. Start with [NewQueue].
package batch

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// Queue collects the requests that arrive while its workers are busy, and hands them as one group to the next worker
// that is free.
type Queue struct {
	waiting            chan *Request
	maxCount, maxBytes int
}

// Request is a write or, if its write is empty, a linearizable read.
type Request struct {
	write core.Write
	state atomic.Int32
	done  chan struct{}
	reply Reply
}

// The states of a request. A worker moves it from queued to taken, and a caller that gives up moves it to abandoned.
// Only the first of them succeeds, so an abandoned request is never served.
const (
	queued int32 = iota
	taken
	abandoned
)

// Reply is the leader's answer to a request. A node may pass it on once it has applied the log up to At. It is sent
// between nodes, so its field names must not change.
type Reply struct {
	Outcome core.Outcome
	At      logstore.Point
}

// Failed returns the reply that carries err.
func Failed(err error) Reply { return Reply{Outcome: core.Outcome{Err: core.AsError(err)}} }

// OutcomeUnknown returns the error for a write that may have been committed, although no answer says so.
func OutcomeUnknown(cause any) error {
	return core.Errorf(core.ErrOutcomeUnknown, "the write may or may not have been applied: %v", cause)
}

// Finish gives a request its reply. It must be called only once.
func (r *Request) Finish(answer Reply) {
	r.reply = answer
	close(r.done)
}

// FinishAll gives every request the same reply.
func FinishAll(requests []*Request, answer Reply) {
	for _, r := range requests {
		r.Finish(answer)
	}
}

// Writes returns the requests' writes.
func Writes(requests []*Request) []core.Write {
	writes := make([]core.Write, len(requests))
	for i, r := range requests {
		writes[i] = r.write
	}
	return writes
}

// NewQueue returns a queue in which length requests can wait. A group has at most maxCount requests and,
// unless it is a single request, at most maxBytes of writes.
func NewQueue(length, maxCount, maxBytes int) *Queue {
	return &Queue{waiting: make(chan *Request, length), maxCount: maxCount, maxBytes: maxBytes}
}

// Len returns the number of requests that are waiting.
func (q *Queue) Len() int { return len(q.waiting) }

// Submit queues a request, and never waits. If the queue is full, the request fails with core.ErrOverloaded.
func (q *Queue) Submit(write core.Write) *Request {
	r := &Request{write: write, done: make(chan struct{})}
	select {
	case q.waiting <- r:
	default:
		r.state.Store(taken)
		r.Finish(Failed(core.Errorf(core.ErrOverloaded,
			"%d requests are already waiting on this node; try again later", cap(q.waiting))))
	}
	return r
}

// Work calls serve with one group after another, until ctx ends. serve must finish every request.
func (q *Queue) Work(ctx context.Context, serve func([]*Request)) {
	var group []*Request
	var next *Request
	for {
		if next == nil {
			select {
			case <-ctx.Done():
				return
			case next = <-q.waiting:
			}
		}
		// Yield while the queue grows: callers that are ready to run may be about to submit, and a larger group costs
		// less for each request.
		for seen := 0; len(q.waiting) > seen && len(q.waiting) < q.maxCount; runtime.Gosched() {
			seen = len(q.waiting)
		}
		for bytes := 0; next != nil; next = q.poll() {
			bytes += next.write.Size()
			if len(group) > 0 && (len(group) == q.maxCount || bytes > q.maxBytes) {
				break
			}
			if next.state.CompareAndSwap(queued, taken) {
				group = append(group, next)
			}
		}
		if len(group) > 0 {
			serve(group)
		}
		clear(group)
		group = group[:0]
	}
}

func (q *Queue) poll() *Request {
	select {
	case r := <-q.waiting:
		return r
	default:
		return nil
	}
}

// Await returns the reply. If ctx or the deadline ends first, the reply is an error that says whether the request may
// still take effect.
func (r *Request) Await(ctx context.Context, limit *Deadline) Reply {
	select {
	case <-r.done:
		return r.reply
	case <-ctx.Done():
	case <-limit.Done():
	}
	if r.state.CompareAndSwap(queued, abandoned) {
		return Failed(core.Errorf(core.ErrUnavailable,
			"the request was given up while it waited its turn, and was not applied"))
	}
	select {
	case <-r.done:
		return r.reply
	default:
		return Failed(OutcomeUnknown("no answer came in time"))
	}
}
