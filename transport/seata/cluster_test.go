package seata

import (
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/clusterinfo"
)

func TestTheNodeListListsTheNodesThatCanServe(t *testing.T) {
	t.Parallel()
	healthy, silent := clusterinfo.NodeStatus{Healthy: true, Revision: 7}, clusterinfo.NodeStatus{}
	leaderless, behind := clusterinfo.NodeStatus{Revision: 7}, clusterinfo.NodeStatus{Revision: 6}
	var nodes nodeList
	now := time.Now()
	for _, step := range []struct {
		name     string
		a, b, c  clusterinfo.NodeStatus
		timedOut bool
		later    time.Duration
		want     string
	}{
		{name: "never heard from", a: healthy, b: healthy, c: silent, timedOut: true, want: "ab"},
		{name: "all well", a: healthy, b: healthy, c: healthy, want: "abc"},
		{name: "slow for a moment", a: healthy, b: silent, c: silent, timedOut: true, later: slowGrace / 2, want: "abc"},
		{name: "slow for longer", a: healthy, b: healthy, c: silent, timedOut: true, later: slowGrace / 2, want: "ab"},
		{name: "refusing connections", a: healthy, b: silent, c: healthy, want: "ac"},
		{name: "starting", a: healthy, b: leaderless, c: healthy, want: "ac"},
		{name: "an election", a: leaderless, b: leaderless, c: silent, want: "ab"},
		{name: "an election with a peer behind", a: leaderless, b: behind, c: leaderless, want: "ac"},
		{name: "alone", a: leaderless, b: silent, c: silent, want: "a"},
	} {
		step.a.ID, step.b.ID, step.c.ID = "a", "b", "c"
		now = now.Add(step.later)
		nodes.update(clusterinfo.Status{Self: "a", Nodes: []clusterinfo.NodeStatus{step.a, step.b, step.c}}, step.timedOut, now)
		got := ""
		for _, member := range nodes.status.Nodes {
			got += member.ID
		}
		if got != step.want {
			t.Errorf("%s: listed %s, not %s", step.name, got, step.want)
		}
	}
}

func TestAnIPv6HostIsReadyForAURL(t *testing.T) {
	t.Parallel()
	if got, want := endpointOf("[::1]:7091"), (endpoint{"[::1]", 7091}); got != want {
		t.Errorf("got %v, not %v", got, want)
	}
}
