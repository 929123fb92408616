package raft

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/keelson-config/keelson/core"
)

// gatherer hands the requests that arrive while its workers are busy to the next free one, together.
type gatherer struct {
	queue              chan *request
	maxCount, maxBytes int
}

// request is a write or, without one, a read barrier.
type request struct {
	write core.Write
	state atomic.Int32
	done  chan struct{}
	reply reply
}

// The states of a request. Whoever moves it out of queued, a worker or its caller, decides its fate.
const (
	queued int32 = iota
	taken
	abandoned
)

// reply is the leader's answer, which holds for a node once it has applied the log up to At.
type reply struct {
	Outcome core.Outcome
	At      point
}

func failedReply(err error) reply { return reply{Outcome: core.Outcome{Err: core.AsError(err)}} }

func (r *request) finish(answer reply) {
	r.reply = answer
	close(r.done)
}

func finishAll(requests []*request, answer reply) {
	for _, r := range requests {
		r.finish(answer)
	}
}

func writesOf(requests []*request) []core.Write {
	writes := make([]core.Write, len(requests))
	for i, r := range requests {
		writes[i] = r.write
	}
	return writes
}

func newGatherer(length, maxCount, maxBytes int) *gatherer {
	return &gatherer{queue: make(chan *request, length), maxCount: maxCount, maxBytes: maxBytes}
}

// submit never waits: a request that finds the queue full is refused.
func (g *gatherer) submit(write core.Write) *request {
	r := &request{write: write, done: make(chan struct{})}
	select {
	case g.queue <- r:
	default:
		r.state.Store(taken)
		r.finish(failedReply(core.Errorf(core.ErrOverloaded, "%d requests are already waiting on this node; try again later", cap(g.queue))))
	}
	return r
}

// work calls serve, which must finish every request, until ctx ends.
func (g *gatherer) work(ctx context.Context, serve func([]*request)) {
	var group []*request
	var next *request
	for {
		if next == nil {
			select {
			case <-ctx.Done():
				return
			case next = <-g.queue:
			}
		}
		// Callers that are ready to run may be about to queue, and a larger group costs each less.
		for seen := 0; len(g.queue) > seen && len(g.queue) < g.maxCount; runtime.Gosched() {
			seen = len(g.queue)
		}
		for bytes := 0; next != nil; next = g.poll() {
			bytes += next.write.Size()
			if len(group) > 0 && (len(group) == g.maxCount || bytes > g.maxBytes) {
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

func (g *gatherer) poll() *request {
	select {
	case r := <-g.queue:
		return r
	default:
		return nil
	}
}

// await returns the reply or, if the wait ends first, an error that says whether the request may yet take effect.
func (r *request) await(ctx context.Context, limit *deadline) reply {
	select {
	case <-r.done:
		return r.reply
	case <-ctx.Done():
	case <-limit.Done():
	}
	if r.state.CompareAndSwap(queued, abandoned) {
		return failedReply(core.Errorf(core.ErrUnavailable, "the request was given up while it waited its turn, and was not applied"))
	}
	select {
	case <-r.done:
		return r.reply
	default:
		return failedReply(outcomeUnknown("no answer came in time"))
	}
}
