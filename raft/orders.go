package raft

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// order is a change of members or of leader, for the leader to make.
type order = struct{ Action, ID string }

// The actions of an order.
const (
	orderRemove   = "remove"
	orderPromote  = "promote"
	orderTransfer = "transfer"
)

// Remove takes a member out for good. It is core.ErrRefused if the rest would lack a quorum.
func (n *Node) Remove(ctx context.Context, id string) error {
	return n.giveOrder(ctx, order{orderRemove, id})
}

// Promote gives a vote to a non-voter that is caught up.
func (n *Node) Promote(ctx context.Context, id string) error {
	return n.giveOrder(ctx, order{orderPromote, id})
}

// Transfer makes a voter the leader or, for an empty id, any other that is healthy.
func (n *Node) Transfer(ctx context.Context, id string) error {
	if id == "" {
		// The choice is made once, so that repeating the order cannot pass leadership on again.
		for _, node := range n.settledNodes(ctx) {
			if node.Healthy && node.Role == clusterinfo.RoleFollower {
				id = node.ID
			}
		}
		if id == "" {
			return core.Errorf(core.ErrRefused, "no other voter is healthy, so none can take over")
		}
	}
	if err := n.giveOrder(ctx, order{orderTransfer, id}); err != nil {
		return err
	}
	return n.Linearize(ctx)
}

// settledNodes gives the nodes that answer time to catch up with a new leader, so that none is taken for down meanwhile.
func (n *Node) settledNodes(ctx context.Context) []clusterinfo.NodeStatus {
	for {
		nodes := n.Status(ctx).Nodes
		settling := slices.ContainsFunc(nodes, func(node clusterinfo.NodeStatus) bool { return node.Answers() && !node.Healthy })
		if !settling || time.Since(n.reign.Load().began) > leaderWait || !mesh.Pause(ctx, retryPause) {
			return nodes
		}
	}
}

// giveOrder repeats an order until a leader finds it carried out, or refuses it. Each is safe to repeat.
func (n *Node) giveOrder(ctx context.Context, given order) error {
	for giveUp := time.Now().Add(3 * leaderWait); ; {
		var err error
		if n.reign.Load().leader == n.NodeID() {
			err = n.obey(given)
		} else if answer, unanswered := n.askRemoteLeader("Obey", given); unanswered != nil {
			err = retryLater(errNoLeader)
		} else if refusal := answer.Replies[0].Outcome.Err; refusal != nil {
			err = refusal
		}
		if !errors.Is(err, tryAgain) {
			return err
		}
		if !mesh.Pause(ctx, retryPause) || n.alive.Err() != nil || time.Now().After(giveUp) {
			return core.Errorf(core.ErrOutcomeUnknown, "the change may not have been made: %v; see `keelson cluster status`", err)
		}
	}
}

// Obey carries out an order that a follower took.
func (s service) Obey(given order, answer *replies) error {
	answer.Replies = []reply{failedReply(s.node.obey(given))}
	return nil
}

func (n *Node) obey(given order) error {
	n.reshaping.Lock()
	defer n.reshaping.Unlock()
	if _, err := n.lead(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(n.alive, 2*leaderWait)
	defer cancel()
	nodes := n.settledNodes(ctx)
	at := slices.IndexFunc(nodes, func(node clusterinfo.NodeStatus) bool { return node.ID == given.ID })
	switch {
	case at < 0 && given.Action == orderRemove && n.wasRemoved(given.ID):
		return nil
	case at < 0:
		return core.Errorf(core.ErrNotFound, "the cluster has no node %.100q", given.ID)
	case given.Action == orderRemove:
		return n.removeIfSafe(ctx, nodes, given.ID)
	case given.Action == orderTransfer && given.ID == n.NodeID(), given.Action == orderPromote && nodes[at].Role != clusterinfo.RoleNonVoter:
		return nil
	case !nodes[at].Healthy:
		return core.Errorf(core.ErrRefused, "node %s is not healthy: %s", given.ID, nodes[at].Reason)
	case given.Action == orderPromote:
		return n.promote(given.ID)
	case nodes[at].Role == clusterinfo.RoleNonVoter:
		return core.Errorf(core.ErrRefused, "node %s has no vote, and so cannot lead", given.ID)
	}
	// Whether or not this works, the next leader has the last word.
	return retryLater(cmp.Or(n.transferTo(given.ID), errNotLeader))
}

func (n *Node) removeIfSafe(ctx context.Context, nodes []clusterinfo.NodeStatus, id string) error {
	voters, healthy := 0, 0
	for _, node := range nodes {
		if node.ID != id && node.Role != clusterinfo.RoleNonVoter {
			// This node leads, though it may not have finished saying so.
			if voters++; node.Healthy || node.ID == n.NodeID() {
				healthy++
			}
		}
	}
	if healthy <= voters/2 {
		return core.Errorf(core.ErrRefused, "without node %s, %d of %d voters would be healthy, which is no quorum; first remove or bring back those that are down", id, healthy, voters)
	}
	if id == n.NodeID() {
		n.handOver()
		return errNotLeader
	}
	return n.remove(ctx, id)
}
