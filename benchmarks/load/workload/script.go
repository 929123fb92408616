package workload

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// measurement puts load on a cluster, and gives one figure.
type measurement func(context.Context, stage) (Sample, error)

// script takes a case's steps in turn on one cluster, and skips those after the first that fails.
type script struct {
	ctx     context.Context
	stage   stage
	samples []Sample
	err     error
}

func (s *script) do(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

// measure adds a row to the report.
func (s *script) measure(part, unit string, take measurement) {
	s.do(func() error {
		sample, err := take(s.ctx, s.stage)
		if err != nil && part != "" {
			err = fmt.Errorf("%s: %w", part, err)
		}
		if err == nil && sample.Memory == 0 && !s.stage.killsLeader {
			sample.Memory, err = s.stage.megabytes(s.ctx, s.stage.leader)
		}
		sample.Part, sample.Unit = part, unit
		s.samples = append(s.samples, sample)
		return err
	})
}

// only is the script of a case with one row.
func only(unit string, take measurement) func(*script) {
	return func(s *script) { s.measure("", unit, take) }
}

// each has clients of the leader share the visits to the numbers below count.
func (s stage) each(ctx context.Context, count int, visit func(Client, int) error) error {
	const clients = 64
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(clients, count) {
		group.Go(func() error {
			client := s.Connect(s.leader, Patience)
			defer client.Close()
			for i := int(taken.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				if err := visit(client, i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
