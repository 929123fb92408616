package raft

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// leaderEpoch is a period in which this node believes in one leader, or in none.
type leaderEpoch struct {
	// leader is that node's id, or empty.
	leader string
	began  time.Time
	// ctx ends with the epoch. graceCtx ends a little later, and is for calls to the leader:
	// a leader that hands over still answers the calls that it has received.
	ctx, graceCtx context.Context
	end           func()
	// refusal is why another node refuses to talk to this one. It is set only in an epoch without a leader.
	refusal atomic.Pointer[error]
}

func (e *leaderEpoch) noteRefusal(answers []mesh.ProbeResult) {
	var found *error
	for _, answer := range answers {
		if _, refused := errors.AsType[*mesh.RefusedError](answer.Err); refused {
			found = &answer.Err
		}
	}
	e.refusal.Store(found)
}

// epochs keeps track of which node this one believes to be the leader.
type epochs struct {
	alive context.Context
	// grace is how long an epoch's graceCtx outlasts it.
	grace    time.Duration
	updateMu sync.Mutex
	latest   atomic.Pointer[leaderEpoch]
}

// newEpochs starts with an epoch that has no leader.
func newEpochs(alive context.Context, grace time.Duration) *epochs {
	e := &epochs{alive: alive, grace: grace}
	e.begin("")
	return e
}

func (e *epochs) current() *leaderEpoch { return e.latest.Load() }

// leader returns the current leader's id, or "" if there is none.
func (e *epochs) leader() string { return e.current().leader }

// begin starts a new epoch, and then ends the one before.
func (e *epochs) begin(leader string) {
	ctx, end := context.WithCancel(e.alive)
	graceCtx, endGrace := context.WithCancel(e.alive)
	next := &leaderEpoch{leader: leader, began: time.Now(), ctx: ctx, graceCtx: graceCtx, end: func() {
		end()
		time.AfterFunc(e.grace, endGrace)
	}}
	if old := e.latest.Swap(next); old != nil {
		old.end()
	}
}

// follow begins an epoch whenever the library's leader changes, and calls onLeader if the new epoch has a leader.
func (e *epochs) follow(library *hashiraft.Raft, onLeader func()) {
	update := func() {
		e.updateMu.Lock()
		defer e.updateMu.Unlock()
		if _, leader := library.LeaderWithID(); e.leader() != string(leader) {
			e.begin(string(leader))
			if leader != "" {
				onLeader()
			}
		}
	}
	// The work is done in the observer's filter, which runs at the moment of the change. A channel would lag.
	library.RegisterObserver(hashiraft.NewObserver(nil, false, func(o *hashiraft.Observation) bool {
		if _, changed := o.Data.(hashiraft.LeaderObservation); changed {
			update()
		}
		return false
	}))
	update()
}
