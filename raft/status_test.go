package raft

import (
	"testing"

	"github.com/keelson-config/keelson/internal/clusterinfo"
)

func TestLagIsMeasuredFromTheFurthestNodeThatAnswers(t *testing.T) {
	t.Parallel()
	nodes := []clusterinfo.NodeStatus{{Revision: 7}, {Revision: 10}, {State: clusterinfo.NodeUnreachable}}
	measureLag(nodes)
	for i, want := range []uint64{3, 0, 0} {
		if nodes[i].Lag != want {
			t.Errorf("node %d lags by %d, not %d", i, nodes[i].Lag, want)
		}
	}
}
