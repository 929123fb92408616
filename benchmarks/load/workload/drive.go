package workload

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// operation is one request, with the check of its reply.
type operation func() error

// drive has each client repeat its operation, one at a time. It counts those that end after
// the warm-up, up to and including each client's first to end after the deadline.
func (p Plan) drive(
	ctx context.Context, s stage, target string, clients int, prepare func(int, Client) operation,
) (Sample, error) {
	p.WarmUp += s.warmUp
	meter, err := s.meter(ctx)
	if err != nil {
		return Sample{}, err
	}
	group, ctx := errgroup.WithContext(ctx)
	latencies := make([][]time.Duration, clients)
	from := time.Now().Add(p.WarmUp)
	until := from.Add(p.Duration)
	group.Go(func() (err error) {
		if err = pause(ctx, p.WarmUp); err == nil {
			err = meter.start()
		}
		return err
	})
	for i := range clients {
		group.Go(func() error {
			client := s.Connect(s.nodeFor(target, i), Patience)
			defer client.Close()
			operate := prepare(i, client)
			for began := time.Now(); ctx.Err() == nil; {
				if err := operate(); err != nil {
					return err
				}
				ended := time.Now()
				if ended.After(from) {
					latencies[i] = append(latencies[i], ended.Sub(began))
				}
				began = ended
				if ended.After(until) {
					return nil
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return Sample{}, err
	}
	elapsed := time.Since(from)
	all := slices.Concat(latencies...)
	cost, err := meter.bill(Sample{Operations: len(all)})
	sample := summarize(all)
	sample.Value = float64(sample.Operations) / elapsed.Seconds()
	sample.CPU, sample.LoadCPU = cost.CPU, cost.LoadCPU
	return sample, err
}

func summarize(latencies []time.Duration) Sample {
	slices.Sort(latencies)
	nearestRank := func(percent int) float64 { return latencies[(len(latencies)*percent+99)/100-1].Seconds() * 1000 }
	return Sample{Operations: len(latencies), P50: nearestRank(50), P99: nearestRank(99)}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
