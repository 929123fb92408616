package raft

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
)

func TestADivergedReplicaIsFoundOut(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	c := startCluster(t)
	leader, followers := c.roles()
	odd := followers[0]
	leader.put("a", "agreed")
	same(t, must(leader.Verify(ctx)).OK, true)

	// The follower takes a write of its own in the place of the next entry.
	expect(t, odd.Linearize(ctx), nil)
	rogue, _, err := odd.store.Prepare([]core.Write{text("a", "rogue")}, time.Now())
	expect(t, err, nil)
	expect(t, odd.store.Apply(ctx, odd.store.AppliedIndex()+1, rogue), nil)
	leader.put("a", "later")

	result := must(leader.Verify(ctx))
	same(t, result.OK, false)
	for _, node := range result.Nodes {
		same(t, node.Problem != "", node.ID == odd.NodeID())
	}
	eventually(t, func() error { return saying(odd.Health(), "differs from the leader's") })
	expect(t, leader.Health(), nil)

	// What only the odd node held can be had from the file that it saved.
	expect(t, saying(odd.Health(), "move its data folder aside and keep that"), nil)
	saved := must(filepath.Glob(filepath.Join(odd.settings.Dir, "diverged-*.backup")))
	same(t, len(saved), 1)
	file := must(os.Open(saved[0]))
	defer file.Close()
	rescued := newMember(t)
	must(Restore(rescued.settings.Dir, file))
	rescued.restart()
	same(t, rescued.read("a"), "rogue")

	term := odd.term()
	odd.failover.startElection()
	until(t, "the odd node has given leadership back", func() bool { return odd.term() > term+1 && !odd.leads() })
	odd.awaitUnhealthy("differs from the leader's")
}
