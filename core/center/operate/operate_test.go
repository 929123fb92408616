package operate_test

import (
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	. "github.com/keelson-config/keelson/core/center/internal/centertest"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

func TestOnlyAnAdminOfEverythingOperates(t *testing.T) {
	t.Parallel()
	n, ctx := Start(t), t.Context()
	caller := n.User("sam", access.Admin, "shop")
	Is(t, n.Operator().RemoveNode(ctx, By(caller), "other"), core.ErrForbidden)
	Is(t, n.Operator().RemoveNode(ctx, By(caller), "self"), core.ErrForbidden)
	Is(t, n.Operator().PromoteNode(ctx, By(caller), "other"), core.ErrForbidden)
	Is(t, Err(n.Operator().Verify(ctx, caller)), core.ErrForbidden)
	Is(t, Err(n.Operator().Backup(ctx, caller)), core.ErrForbidden)
	Equal(t, n.Cluster.Changes, nil)
}

func TestSetVotersKeepsAQuorumAtEachStep(t *testing.T) {
	t.Parallel()
	n := Start(t)
	n.Cluster.Nodes = []clusterinfo.NodeStatus{
		{ID: "self", RaftAddress: "self:1", Role: clusterinfo.RoleLeader},
		{ID: "up", RaftAddress: "up:1", Role: clusterinfo.RoleFollower},
		{ID: "down", RaftAddress: "down:1", Role: clusterinfo.RoleFollower, State: clusterinfo.NodeUnreachable},
		{ID: "new", RaftAddress: "new:1", Role: clusterinfo.RoleNonVoter},
	}
	setVoters := func(addresses ...string) error { return n.Operator().SetVoters(t.Context(), By(n.Admin), addresses) }
	Is(t, setVoters("new:1", "unknown:1"), core.ErrRefused, "--join")
	Is(t, setVoters("new:1", "down:1"), core.ErrRefused, "no quorum")
	Is(t, setVoters("new:1"), nil)
	Equal(t, n.Cluster.Changes, []string{"promote new", "remove down", "remove up", "remove self"})

	events, _, err := n.Access().Audit(n.Admin, 0, 2)
	Is(t, err, nil)
	Equal(t, []string{events[0].Action, events[1].Action}, []string{"cluster.ask-to-remove", "cluster.remove"})
}
