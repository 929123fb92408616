package workload

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

// sustained puts the heaviest write load and both kinds of reads on all nodes at once.
// As in any case, an election fails the run.
func (p Plan) sustained(ctx context.Context, s stage) (Sample, error) {
	p.Duration = p.Sustain
	p.ReadClients = (p.ReadClients + 1) / 2
	var writes, local, linearizable Sample
	group, ctx := errgroup.WithContext(ctx)
	start := func(into *Sample, measure measurement) {
		group.Go(func() (err error) {
			*into, err = measure(ctx, s)
			return err
		})
	}
	start(&writes, p.writes(p.WriteFormats[0], toAll, slices.Max(p.WriteClients)))
	start(&local, p.reads(Client.ReadLocal, toAll))
	start(&linearizable, p.reads(Client.Read, toAll))
	if err := group.Wait(); err != nil {
		return Sample{}, err
	}
	writes.CPU, writes.LoadCPU = 0, 0 // The reads' share cannot be told apart.
	writes.Note = fmt.Sprintf("the leader and the term (%d) did not change; "+
		"beside the writes ran %.0f local and %.0f linearizable reads/s",
		s.term, local.Value, linearizable.Value)
	return writes, nil
}
