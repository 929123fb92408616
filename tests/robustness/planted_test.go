//go:build linux && (amd64 || arm64)

package robustness

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/tests/robustness/internal/history"
)

// plant is a bug that sleeps until a file of its name stands in the node's working folder.
// So one build holds them all, and a cluster forms before its bug wakes.
type plant struct {
	name, file, anchor string
	// bug goes before the anchor, and may use the variable planted.
	bug      string
	exposure fault
	breaks   history.Guarantee
}

var isolateLeader = fault{name: "partition of the leader", inject: func(r *round) bool {
	return r.endure(r.isolate(r.leader()))
}}

var plants = []plant{
	{
		name: "acknowledge before commit", file: "raft/leader.go", anchor: "\tswitch {\n\tcase stale:",
		bug:      "if planted && err != nil { return outcomes, point{}, nil }",
		exposure: isolateLeader, breaks: history.Durable,
	},
	{
		name: "skip the read barrier", file: "raft/router.go", anchor: "\tanswer := r.askLeader(ctx, r.readDeadlines",
		bug:      "if planted { return nil }",
		exposure: isolateLeader, breaks: history.Linearizable,
	},
	{
		name: "skip a wake", file: "core/subscribe.go", anchor: "\tif s.listener != nil {\n\t\ts.listener.enqueue(doc)",
		bug:      "if planted && doc.Version%2 == 0 { return }",
		exposure: fault{name: "none", inject: func(*round) bool { return false }}, breaks: history.WatchLast,
	},
}

func (p plant) patches() []harness.Patch {
	return []harness.Patch{
		{File: p.file, Old: "\nimport (", New: "\nimport plantedos \"os\"\nimport ("},
		{File: p.file, Old: p.anchor, New: "_, absent := plantedos.Stat(`" + p.name + "`)\nplanted := absent == nil\n" + p.bug + "\n" + p.anchor},
	}
}

func TestTheCheckerFindsPlantedBugs(t *testing.T) {
	var patches []harness.Patch
	for _, p := range plants {
		patches = append(patches, p.patches()...)
	}
	patched := currentBuild(t)
	patched.program = harness.PatchedBinary(t, patches...)
	for i, p := range plants {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			voters := slices.Repeat([]storage{{engine: "leveldb"}}, 3)
			c := newCluster(t, patched, rand.New(rand.NewPCG(*seed, uint64(i))), voters...)
			report(t, c.play(p.exposure).violations)
			for _, m := range c.members {
				m.WriteFile(p.name, "")
			}
			// A sound build has just passed with full patience. Here, waiting it out would only take longer.
			c.wakePatience = 3 * time.Second
			for range 30 {
				found := c.play(p.exposure).violations
				if at := slices.IndexFunc(found, func(v history.Violation) bool { return v.Guarantee == p.breaks }); at >= 0 {
					t.Log(found[at])
					return
				}
			}
			t.Fatalf("no round found that this is broken: %s", p.breaks)
		})
	}
}
