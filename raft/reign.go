package raft

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// reign is a stretch of time in which this node believes in one leader, or in none.
type reign struct {
	leader string
	began  time.Time
	// ctx ends with the reign, and afterword a little later:
	// a leader that hands over still answers what it was sent.
	ctx, afterword context.Context
	end            func()
	// refusal is why another node will not talk to this one, while there is no leader.
	refusal atomic.Pointer[error]
}

func (r *reign) noteRefusal(answers []mesh.Answer) {
	var found *error
	for _, answer := range answers {
		if _, refused := errors.AsType[*mesh.RefusedError](answer.Err); refused {
			found = &answer.Err
		}
	}
	r.refusal.Store(found)
}

func (n *Node) newReign(leader string) *reign {
	ctx, end := context.WithCancel(n.alive)
	afterword, endAfterword := context.WithCancel(n.alive)
	return &reign{leader: leader, began: time.Now(), ctx: ctx, afterword: afterword, end: func() {
		end()
		time.AfterFunc(n.config.ElectionTimeout/4, endAfterword)
	}}
}

// followLeaders keeps n.reign current.
func (n *Node) followLeaders(consensus *hashiraft.Raft) {
	update := func() {
		n.reigning.Lock()
		defer n.reigning.Unlock()
		_, leader := consensus.LeaderWithID()
		if old := n.reign.Load(); old.leader != string(leader) {
			n.reign.Store(n.newReign(string(leader)))
			old.end()
			if leader != "" {
				n.fence.NoteQuorum()
			}
		}
	}
	// The filter runs at the moment of the change, which a channel would not.
	consensus.RegisterObserver(hashiraft.NewObserver(nil, false, func(o *hashiraft.Observation) bool {
		if _, changed := o.Data.(hashiraft.LeaderObservation); changed {
			update()
		}
		return false
	}))
	update()
}

// recheckInterval is how often a node makes sure that it is still caught up, and has the leader's state.
const recheckInterval = 5 * time.Second

// syncWithLeaders catches up with each new leader. The node is healthy only once it has.
func (n *Node) syncWithLeaders() {
	for n.alive.Err() == nil {
		current := n.reign.Load()
		if current.leader == "" {
			// The others may have moved, or have removed this node, and would not call to say so.
			for mesh.Pause(current.ctx, n.config.ElectionTimeout) {
				current.noteRefusal(n.mesh.Announce(current.ctx))
			}
			continue
		}
		n.leaderChanges.Add(1)
		n.allowForDisk(0)
		n.logger.Info("the cluster has a leader", "leader", current.leader, "isThisNode", current.leader == n.NodeID())
		for pause := time.Duration(0); mesh.Pause(current.ctx, pause); {
			if n.sync(current.ctx) != nil {
				n.synced.Store(nil)
				pause = retryPause
				continue
			}
			n.synced.Store(current)
			n.compareWith(current.ctx, current.leader)
			pause = recheckInterval
		}
		if n.alive.Err() == nil && n.reign.Load().leader == "" {
			n.logger.Warn("out of touch with the leader", "leader", current.leader)
		}
	}
}

func (n *Node) sync(ctx context.Context) error {
	if err := n.Linearize(ctx); err != nil {
		return err
	}
	if n.reign.Load().leader == n.NodeID() {
		if err := n.raiseClusterVersion(ctx); err != nil {
			return err
		}
	}
	_, traits := n.fsm.store.Engine()
	return n.declareCapacity(ctx, traits.Capacity)
}
