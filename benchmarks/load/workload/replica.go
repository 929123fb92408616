package workload

import "context"

// replicaCases put the same load on a follower of three voters, and on a read replica beside three.
func (p Plan) replicaCases() []Case {
	const reads, fanOut, cost = "reads", "fan-out", "write, leader's CPU"
	play := func(s *script) {
		s.measure(reads, "reads/s", p.reads(Client.ReadLocal, toEdge))
		s.measure(cost, "writes/s", func(ctx context.Context, on stage) (Sample, error) {
			on.billsLeaderOnly = true
			return p.writes(p.WriteFormats[0], toLeader, costClients)(ctx, on)
		})
		s.measure(fanOut, "ms", p.watch(p.Watchers, Streamed, fanOutGap))
	}
	without := Case{Name: "replica none", Needs: KeelsonsOwn, layout: Layout{Nodes: 3}, play: play}
	return []Case{without,
		{Name: "replica one", Needs: KeelsonsOwn, layout: Layout{Nodes: 3, Replicas: 1}, play: play, Goals: []Goal{
			Goal{Part: reads, Measure: Median, AtLeast: 1 / sameCost}.against(without.Name),
			Goal{Part: fanOut, Measure: Median, AtMost: sameCost}.against(without.Name),
			// The leader has three nodes to feed instead of two.
			Goal{Part: cost, Measure: CPU, AtMost: 3.0 / 2}.against(without.Name),
		}}}
}
