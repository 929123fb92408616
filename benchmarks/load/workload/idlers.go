package workload

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/keelson-config/keelson/benchmarks/load/nodes"
)

// spareFiles are left for the writers' connections and the node's own files.
const spareFiles = 500

// idlerCases write without watchers, and beside streams that each watch a document of their own, which nobody writes.
func (p Plan) idlerCases() []Case {
	streams := min(p.IdleWatchers, max(1, nodes.FileLimit()-spareFiles))
	const resting = "CPU at rest"
	writes := p.writes(p.WriteFormats[0], toLeader, costClients)
	none := Case{Name: "idle-watchers none", Runs: p.LongRuns, Needs: KeelsonsOwn, layout: Layout{Nodes: 1},
		play: func(s *script) { s.measure(write, "writes/s", writes) }}
	return []Case{none, {Name: fmt.Sprint("idle-watchers streams=", streams),
		Runs: p.LongRuns, Needs: KeelsonsOwn, layout: none.layout, Goals: []Goal{
			{Part: resting, Measure: Median, AtMost: 1, Basis: Absolute},
			Goal{Part: write, Measure: CPU, AtMost: sameCost}.against(none.Name),
		}, play: func(s *script) {
			ctx, fail := context.WithCancelCause(s.ctx)
			a := &audience{size: streams, fail: fail}
			defer a.listening.Wait()
			defer fail(nil)

			s.measure("memory for each", "KB", func(_ context.Context, on stage) (Sample, error) {
				before, err := on.megabytes(ctx, on.leader)
				if err != nil {
					return Sample{}, err
				}
				var opened atomic.Int64
				if err := a.gather(func() (Watcher, error) {
					return on.Watch(ctx, on.leader, Document{fmt.Sprint("idle", opened.Add(1)), "yaml"}, Streamed)
				}); err != nil {
					return Sample{}, err
				}
				after, err := p.idleMemory(ctx, on)
				return Sample{Value: max(0, after.Memory-before) * 1000 / float64(streams)}, err
			})
			s.measure(resting, "% of a core", p.restingCPU)
			s.measure(write, "writes/s", writes)
			s.do(func() error {
				open, err := s.stage.Cluster.(Keelson).Metric(s.stage.leader, "watches")
				if err == nil && int(open) != streams {
					err = fmt.Errorf("the node holds %.0f of the %d streams", open, streams)
				}
				return err
			})
			s.err = errors.Join(s.err, context.Cause(ctx))
		}}}
}

func (p Plan) restingCPU(ctx context.Context, s stage) (Sample, error) {
	meter, err := s.meter(ctx)
	if err == nil {
		err = errors.Join(meter.start(), pause(ctx, p.Rest))
	}
	if err != nil {
		return Sample{}, err
	}
	seconds, _, err := meter.spent()
	return Sample{Value: 100 * seconds / p.Rest.Seconds()}, err
}
