package raft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// members is empty until Raft runs.
func (n *Node) members() []hashiraft.Server {
	if consensus := n.consensus.Load(); consensus != nil {
		return consensus.GetConfiguration().Configuration().Servers
	}
	return nil
}

func (n *Node) voters() (ids []string) {
	for _, member := range n.members() {
		if member.Suffrage == hashiraft.Voter {
			ids = append(ids, string(member.ID))
		}
	}
	return ids
}

func (n *Node) isMember(id string) bool {
	return slices.ContainsFunc(n.members(), func(member hashiraft.Server) bool { return string(member.ID) == id })
}

// Order is a change of members or of leader, for the leader to make. It is exported only because net/rpc requires it.
type Order struct{ Action, ID string }

// The actions of an Order.
const (
	orderRemove   = "remove"
	orderPromote  = "promote"
	orderTransfer = "transfer"
)

// Remove takes a member out for good. It is core.ErrRefused if the rest would lack a quorum.
func (n *Node) Remove(ctx context.Context, id string) error {
	return n.order(ctx, Order{orderRemove, id})
}

// Promote gives a vote to a non-voter that is caught up.
func (n *Node) Promote(ctx context.Context, id string) error {
	return n.order(ctx, Order{orderPromote, id})
}

// Transfer makes a voter the leader or, for an empty id, any other that is healthy.
func (n *Node) Transfer(ctx context.Context, id string) error {
	if id == "" {
		// The choice is made once, so that repeating the order cannot pass leadership on again.
		for _, node := range n.settledNodes(ctx) {
			if node.Healthy && node.Role == core.RoleFollower {
				id = node.ID
			}
		}
		if id == "" {
			return core.Errorf(core.ErrRefused, "no other voter is healthy, so none can take over")
		}
	}
	if err := n.order(ctx, Order{orderTransfer, id}); err != nil {
		return err
	}
	return n.Linearize(ctx)
}

// settledNodes gives the nodes that answer time to catch up with a new leader, so that none is taken for down meanwhile.
func (n *Node) settledNodes(ctx context.Context) []core.NodeStatus {
	for {
		nodes := n.Status(ctx).Nodes
		settling := slices.ContainsFunc(nodes, func(node core.NodeStatus) bool { return node.Answers() && !node.Healthy })
		if !settling || time.Since(n.reign.Load().began) > leaderWait || !mesh.Pause(ctx, retryPause) {
			return nodes
		}
	}
}

// order repeats an order until a leader finds it carried out, or refuses it. Each is safe to repeat.
func (n *Node) order(ctx context.Context, order Order) error {
	for giveUp := time.Now().Add(3 * leaderWait); ; {
		var err error
		if n.reign.Load().leader == n.Owner() {
			err = n.obey(order)
		} else if answer, unanswered := n.askRemoteLeader("Obey", order); unanswered != nil {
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
func (s service) Obey(order Order, answer *Replies) error {
	answer.Replies = []reply{failedReply(s.node.obey(order))}
	return nil
}

func (n *Node) obey(order Order) error {
	n.reshaping.Lock()
	defer n.reshaping.Unlock()
	if _, err := n.lead(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(n.alive, 2*leaderWait)
	defer cancel()
	nodes := n.settledNodes(ctx)
	at := slices.IndexFunc(nodes, func(node core.NodeStatus) bool { return node.ID == order.ID })
	switch {
	case at < 0 && order.Action == orderRemove && n.wasRemoved(order.ID):
		return nil
	case at < 0:
		return core.Errorf(core.ErrNotFound, "the cluster has no node %.100q", order.ID)
	case order.Action == orderRemove:
		return n.removeIfSafe(ctx, nodes, order.ID)
	case order.Action == orderTransfer && order.ID == n.Owner(), order.Action == orderPromote && nodes[at].Role != core.RoleNonVoter:
		return nil
	case !nodes[at].Healthy:
		return core.Errorf(core.ErrRefused, "node %s is not healthy: %s", order.ID, nodes[at].Reason)
	case order.Action == orderPromote:
		return n.promote(order.ID)
	case nodes[at].Role == core.RoleNonVoter:
		return core.Errorf(core.ErrRefused, "node %s has no vote, and so cannot lead", order.ID)
	}
	// Whether or not this works, the next leader has the last word.
	err := n.consensus.Load().LeadershipTransferToServer(hashiraft.ServerID(order.ID), hashiraft.ServerAddress(order.ID)).Error()
	return retryLater(cmp.Or(err, errNotLeader))
}

func (n *Node) removeIfSafe(ctx context.Context, nodes []core.NodeStatus, id string) error {
	voters, healthy := 0, 0
	for _, node := range nodes {
		if node.ID != id && node.Role != core.RoleNonVoter {
			// This node leads, though it may not have finished saying so.
			if voters++; node.Healthy || node.ID == n.Owner() {
				healthy++
			}
		}
	}
	if healthy <= voters/2 {
		return core.Errorf(core.ErrRefused, "without node %s, %d of %d voters would be healthy, which is no quorum; first remove or bring back those that are down", id, healthy, voters)
	}
	if id == n.Owner() {
		n.handOver()
		return errNotLeader
	}
	return n.remove(ctx, id)
}

// removedRecords, by node id, are how a node that was down hears that it has been removed.
const removedRecords = "removed-node"

func (n *Node) remove(ctx context.Context, id string) error {
	if err := n.consensus.Load().RemoveServer(hashiraft.ServerID(id), 0, 0).Error(); err != nil {
		return retryLater(err)
	}
	n.logger.Info("removed a node", "node", id)
	_, err := n.Commit(ctx, core.Write{Records: []core.RecordOp{
		{ID: core.RecordID{Kind: removedRecords, Name: id}},
		{ID: core.RecordID{Kind: core.CapacityRecords, Name: id}, Delete: true},
	}})
	return err
}

func (n *Node) wasRemoved(id string) (removed bool) {
	n.fsm.store.Read(func(v core.View) { removed = v.Record(core.RecordID{Kind: removedRecords, Name: id}) != nil })
	return removed
}

// dismiss stops a node that would otherwise serve old documents, to revoked tokens, for ever.
func (n *Node) dismiss() {
	n.stop(errors.Join(errRemoved(n.disk.dir), n.updateIdentity(func(id *identity) { id.Removed = true })))
}

func (n *Node) promote(id string) error {
	if !n.isMember(id) {
		return errors.New("only a member can be promoted")
	}
	if err := n.consensus.Load().AddVoter(hashiraft.ServerID(id), hashiraft.ServerAddress(id), 0, 0).Error(); err != nil {
		return retryLater(err)
	}
	return nil
}

// declareCapacity replicates how much this node's engine holds, so that whichever node leads keeps within it.
func (n *Node) declareCapacity(ctx context.Context, capacity int64) error {
	wanted := core.RecordOp{ID: core.RecordID{Kind: core.CapacityRecords, Name: n.Owner()}, Delete: capacity == 0}
	if capacity > 0 {
		wanted.Value = fmt.Append(nil, capacity)
	}
	var declared []byte
	n.fsm.store.Read(func(v core.View) {
		if record := v.Record(wanted.ID); record != nil {
			declared = record.Value
		}
	})
	if slices.Equal(declared, wanted.Value) {
		return nil
	}
	_, err := n.Commit(ctx, core.Write{Records: []core.RecordOp{wanted}})
	return err
}
