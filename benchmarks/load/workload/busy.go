package workload

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	busyWriters = 8
	// busyGap is between one writer's writes, for 400 a second in all.
	busyGap = 20 * time.Millisecond
)

// busyCases read and watch on a follower, first in peace and then beside writes and snapshots.
func (p Plan) busyCases() []Case {
	play := func(beside func(measurement) measurement) func(*script) {
		return func(s *script) {
			s.do(func() error { return p.stock(s.ctx, s.stage, p.ManyDocuments) })
			s.measure("reads", "reads/s", beside(p.reads(Client.ReadLocal, toEdge)))
			s.measure("watch", "ms", beside(p.watch(1, Quickest, watchGap)))
		}
	}
	quiet := Case{
		Name: "busy quiet", Needs: Replicates | Streams, layout: Layout{Nodes: 3},
		play: play(func(m measurement) measurement { return m }),
	}
	return []Case{quiet, {
		Name: "busy writing", Needs: quiet.Needs,
		layout: Layout{Nodes: 3, SnapshotEverySecond: true}, play: play(p.besideWrites),
		Goals: []Goal{
			Goal{Part: "reads", Measure: Median, AtLeast: 0.5}.against(quiet.Name),
			Goal{Part: "reads", Measure: P99, AtMost: 3}.against(quiet.Name),
			Goal{Part: "watch", Measure: Median, AtMost: 2}.against(quiet.Name),
			{Part: "reads", Measure: Median, AtLeast: 1},
			{Part: "watch", Measure: Median, AtMost: 1.5},
		},
	}}
}

// besideWrites keeps a stream of writes going during a measurement.
func (p Plan) besideWrites(take measurement) measurement {
	return func(ctx context.Context, s stage) (Sample, error) {
		writers, ctx := errgroup.WithContext(ctx)
		var written atomic.Int64
		var over atomic.Bool
		began := time.Now()
		for i := range busyWriters {
			writers.Go(func() error {
				client, random := s.Connect(s.leader, Patience), p.random(1+i)
				defer client.Close()
				for due := began.Add(busyGap * time.Duration(i) / busyWriters); pause(ctx, time.Until(due)) == nil &&
					!over.Load(); due = due.Add(busyGap) {
					doc := stockDocument(random.IntN(p.ManyDocuments))
					if _, err := client.Put(doc, appendLines(nil, doc.Format, stockKeys, random)); err != nil {
						return err
					}
					written.Add(1)
				}
				return nil
			})
		}
		sample, err := acrossASnapshot(ctx, s, take)
		over.Store(true)
		sample.Note = fmt.Sprintf("beside %.0f writes/s%s",
			float64(written.Load())/time.Since(began).Seconds(), sample.Note)
		sample.CPU, sample.LoadCPU = 0, 0 // The writes' share cannot be told apart.
		return sample, errors.Join(writers.Wait(), err)
	}
}

// acrossASnapshot repeats a measurement until the node under load finishes a snapshot in the course of one.
func acrossASnapshot(ctx context.Context, s stage, take measurement) (Sample, error) {
	keelson, counts := s.Cluster.(Keelson)
	if !counts {
		return take(ctx, s)
	}
	const counter = "raft_snapshots_total"
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); {
		before, err := keelson.Metric(s.edge(), counter)
		if err != nil {
			return Sample{}, err
		}
		sample, err := take(ctx, s)
		if err != nil {
			return Sample{}, err
		}
		after, err := keelson.Metric(s.edge(), counter)
		if err != nil || after > before {
			sample.Note = fmt.Sprintf("; snapshots on this node: %.0f", after-before)
			return sample, err
		}
	}
	return Sample{}, fmt.Errorf("the node took no snapshot in %v", Patience)
}
