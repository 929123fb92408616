package center

import (
	"context"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

// confirmSuperuser checks the caller on the leader's state. It is for what is no write, and so carries no permit.
func (c *Center) confirmSuperuser(ctx context.Context, caller *access.Caller) error {
	if err := caller.RequireSuperuser(); err != nil {
		return err
	}
	caller, err := c.authority.Linearize(ctx, caller)
	if err != nil {
		return err
	}
	return caller.RequireSuperuser()
}

// operate gives an order, and audits it once it has been carried out.
func (c *Center) operate(ctx context.Context, request access.Request, action, id string, give func(context.Context, string) error) error {
	if err := c.confirmSuperuser(ctx, request.Caller); err != nil {
		return err
	}
	if err := give(ctx, id); err != nil {
		return err
	}
	return c.authority.Note(ctx, request, action, id)
}

// RemoveNode takes a member out for good, unless the rest would lack a quorum.
func (c *Center) RemoveNode(ctx context.Context, request access.Request, id string) error {
	if id != c.cluster.NodeID() {
		return c.operate(ctx, request, "cluster.remove", id, c.cluster.Remove)
	}
	// This node can write nothing once it is out.
	if err := c.authority.Note(ctx, request, "cluster.ask-to-remove", id); err != nil {
		return err
	}
	return c.cluster.Remove(ctx, id)
}

// PromoteNode gives a non-voter a vote.
func (c *Center) PromoteNode(ctx context.Context, request access.Request, id string) error {
	return c.operate(ctx, request, "cluster.promote", id, c.cluster.Promote)
}

// TransferLeadership makes a voter the leader or, for an empty id, any other that is healthy.
func (c *Center) TransferLeadership(ctx context.Context, request access.Request, id string) error {
	return c.operate(ctx, request, "cluster.transfer", id, c.cluster.Transfer)
}

// SetVoters makes the members at these Raft addresses the voters: it promotes those that are not, and removes the other voters.
func (c *Center) SetVoters(ctx context.Context, request access.Request, addresses []string) error {
	if err := c.confirmSuperuser(ctx, request.Caller); err != nil {
		return err
	}
	status := c.cluster.Status(ctx)
	up := 0
	for _, address := range addresses {
		at := slices.IndexFunc(status.Nodes, func(node clusterinfo.NodeStatus) bool { return node.RaftAddress == address })
		if at < 0 {
			return core.Errorf(core.ErrRefused, "no member has the Raft address %.300q; start that node with --join first", address)
		}
		if status.Nodes[at].Answers() {
			up++
		}
	}
	if up <= len(addresses)/2 {
		return core.Errorf(core.ErrRefused, "%d of those %d nodes answer, which is no quorum", up, len(addresses))
	}
	// Promotions come first, then the removal of nodes that are down, and this node's own last.
	rank := func(node clusterinfo.NodeStatus) int {
		return slices.Index([]bool{slices.Contains(addresses, node.RaftAddress), !node.Answers(), node.ID != status.Self, true}, true)
	}
	slices.SortFunc(status.Nodes, func(a, b clusterinfo.NodeStatus) int { return rank(a) - rank(b) })
	for _, node := range status.Nodes {
		var err error
		switch wanted, votes := rank(node) == 0, node.Role != clusterinfo.RoleNonVoter; {
		case wanted && !votes:
			err = c.PromoteNode(ctx, request, node.ID)
		case votes && !wanted:
			err = c.RemoveNode(ctx, request, node.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Verify has every member check what it stores, and compares their states at one revision.
func (c *Center) Verify(ctx context.Context, caller *access.Caller) (clusterinfo.Verification, error) {
	if err := c.confirmSuperuser(ctx, caller); err != nil {
		return clusterinfo.Verification{}, err
	}
	return c.cluster.Verify(ctx)
}

// Backup fixes the whole state: documents, history, users, tokens and rules. It is logged
// rather than audited, so that it works when nothing can be written. The caller must Close it.
func (c *Center) Backup(ctx context.Context, caller *access.Caller) (core.Snapshot, error) {
	if err := caller.RequireSuperuser(); err != nil {
		return nil, err
	}
	c.logger.Info("audit", "action", "backup", "actor", caller.Name, "address", caller.Address.String())
	return c.store.Snapshot(ctx)
}

// Stats are a node's, for metrics.
type Stats struct {
	clusterinfo.NodeStats
	core.Digest
	Engine    string
	Capacity  int64
	Documents int
	Watches   int64
	Healthy   bool
}

// ClusterID tells apart clusters that share addresses, as after a restore.
func (c *Center) ClusterID() string { return c.cluster.ClusterID() }

// Stats names no document.
func (c *Center) Stats() Stats {
	engine, traits := c.store.Engine()
	figures := Stats{
		NodeStats: c.cluster.Stats(), Digest: c.store.Digest(), Engine: engine, Capacity: traits.Capacity,
		Watches: c.watches.Load(), Healthy: c.Health() == nil,
	}
	c.store.Read(func(v core.View) { figures.Documents = v.DocumentCount() })
	return figures
}
