// Package operate is what an administrator may do to the cluster itself: change its members, move its leadership,
// verify its replicas and take backups. Start with [Operator].
package operate

import (
	"context"
	"log/slog"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

// Snapshotter is the part of a store that makes backups.
type Snapshotter interface {
	Snapshot(ctx context.Context) (core.Snapshot, error)
}

// Operator authorizes and audits operations on the cluster. All but Status take an admin of everything.
type Operator struct {
	cluster   clusterinfo.Cluster
	store     Snapshotter
	authority *access.Authority
	logger    *slog.Logger
}

// New returns the Operator of a cluster.
func New(cluster clusterinfo.Cluster, store Snapshotter, authority *access.Authority, logger *slog.Logger) *Operator {
	return &Operator{cluster, store, authority, logger}
}

// Status describes the cluster and each of its members.
func (o *Operator) Status(ctx context.Context) clusterinfo.Status { return o.cluster.Status(ctx) }

// confirmSuperuser checks the caller on the leader's latest state. These operations are not writes, so they carry no
// permit that the leader would check.
func (o *Operator) confirmSuperuser(ctx context.Context, caller *access.Caller) error {
	if err := caller.RequireSuperuser(); err != nil {
		return err
	}
	caller, err := o.authority.Linearize(ctx, caller)
	if err != nil {
		return err
	}
	return caller.RequireSuperuser()
}

// audited authorizes a change to the cluster, makes it, and then records it in the audit trail.
func (o *Operator) audited(
	ctx context.Context, request access.Request, action, id string, change func(context.Context, string) error,
) error {
	if err := o.confirmSuperuser(ctx, request.Caller); err != nil {
		return err
	}
	if err := change(ctx, id); err != nil {
		return err
	}
	return o.authority.RecordEvent(ctx, request, action, id)
}

// RemoveNode takes a member out for good, unless the rest would lack a quorum.
func (o *Operator) RemoveNode(ctx context.Context, request access.Request, id string) error {
	if id != o.cluster.NodeID() {
		return o.audited(ctx, request, "cluster.remove", id, o.cluster.Remove)
	}
	// A node cannot write once it has been removed, so the audit event comes first.
	if err := o.authority.RecordEvent(ctx, request, "cluster.ask-to-remove", id); err != nil {
		return err
	}
	return o.cluster.Remove(ctx, id)
}

// PromoteNode gives a non-voter a vote.
func (o *Operator) PromoteNode(ctx context.Context, request access.Request, id string) error {
	return o.audited(ctx, request, "cluster.promote", id, o.cluster.Promote)
}

// TransferLeadership makes a voter the leader or, for an empty id, any other that is healthy.
func (o *Operator) TransferLeadership(ctx context.Context, request access.Request, id string) error {
	return o.audited(ctx, request, "cluster.transfer", id, o.cluster.Transfer)
}

// SetVoters makes the members at these Raft addresses the voters. It promotes those that have no vote, and removes all
// other voters.
func (o *Operator) SetVoters(ctx context.Context, request access.Request, addresses []string) error {
	if err := o.confirmSuperuser(ctx, request.Caller); err != nil {
		return err
	}
	status := o.cluster.Status(ctx)
	up := 0
	for _, address := range addresses {
		at := slices.IndexFunc(status.Nodes, func(n clusterinfo.NodeStatus) bool { return n.RaftAddress == address })
		if at < 0 {
			return core.Errorf(core.ErrRefused,
				"no member has the Raft address %.300q; start that node with --join first", address)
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
		switch {
		case slices.Contains(addresses, node.RaftAddress):
			return 0
		case !node.Answers():
			return 1
		case node.ID != status.Self:
			return 2
		}
		return 3
	}
	slices.SortFunc(status.Nodes, func(a, b clusterinfo.NodeStatus) int { return rank(a) - rank(b) })
	for _, node := range status.Nodes {
		var err error
		switch wanted, votes := slices.Contains(addresses, node.RaftAddress), node.Role != clusterinfo.RoleNonVoter; {
		case wanted && !votes:
			err = o.PromoteNode(ctx, request, node.ID)
		case votes && !wanted:
			err = o.RemoveNode(ctx, request, node.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Verify has every member check what it stores, and compares their states at one revision.
func (o *Operator) Verify(ctx context.Context, caller *access.Caller) (clusterinfo.Verification, error) {
	if err := o.confirmSuperuser(ctx, caller); err != nil {
		return clusterinfo.Verification{}, err
	}
	return o.cluster.Verify(ctx)
}

// Backup takes a snapshot of the whole state: documents, history, users, tokens and rules. It is logged rather than
// audited, so that it works when nothing can be written. Close the snapshot after use.
func (o *Operator) Backup(ctx context.Context, caller *access.Caller) (core.Snapshot, error) {
	if err := caller.RequireSuperuser(); err != nil {
		return nil, err
	}
	o.logger.Info("audit", "action", "backup", "actor", caller.Name, "address", caller.Address.String())
	return o.store.Snapshot(ctx)
}
