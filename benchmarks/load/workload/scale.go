package workload

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"
)

// The rows of the scale case.
const (
	loaded    = "memory, loaded"
	restart   = "restart"
	restarted = "memory, restarted"
	search    = "search"
	used      = "memory, all read"
	backup    = "backup"
	write     = "write"
)

// costClients write where a write's cost is compared. There are enough to share syncs, as in service.
const costClients = 64

// scaleCases set each size against the one before.
func (p Plan) scaleCases() (cases []Case) {
	for i, documents := range p.Sizes {
		c := Case{
			Name: fmt.Sprint("scale documents=", documents), Runs: p.LongRuns,
			Needs: KeelsonsOwn, layout: Layout{Nodes: 1}, play: p.scale(documents),
		}
		c.Goals = []Goal{
			{Part: loaded, Measure: Median, AtMost: 3, Basis: Absolute},
			{Part: restarted, Measure: Median, AtMost: 3, Basis: Absolute},
		}
		if i > 0 {
			smaller, growth := cases[i-1].Name, float64(documents)/float64(p.Sizes[i-1])
			for _, part := range []string{restart, search, backup} {
				c.Goals = append(c.Goals, Goal{Part: part, Measure: Median, AtMost: growth}.against(smaller))
			}
			c.Goals = append(c.Goals, Goal{Part: loaded, Measure: Memory, AtMost: growth}.against(smaller),
				Goal{Part: write, Measure: CPU, AtMost: sameCost}.against(smaller))
		}
		cases = append(cases, c)
	}
	return cases
}

func (p Plan) scale(documents int) func(*script) {
	held, last := documents*stockKeys*lineSize, stockDocument(documents-1)
	lastText := p.stockText(documents - 1)
	memory := func(ctx context.Context, s stage) (Sample, error) {
		sample, err := p.idleMemory(ctx, s)
		sample.Value = sample.Memory * 1e6 / float64(held)
		return sample, err
	}
	return func(s *script) {
		const timesTheText = "× text"
		node, keelson := s.stage.leader, s.stage.Cluster.(Keelson)
		s.do(func() error { return p.stock(s.ctx, s.stage, documents) })
		s.measure(loaded, timesTheText, memory)

		s.do(func() error { return keelson.Halt(node) })
		s.measure(restart, "ms", timed(1, func() error { return keelson.Restart(node) }))
		s.do(s.acceptNewTerm)
		s.measure(restarted, timesTheText, memory)

		s.measure(search, "ms", timed(3, func() error {
			found, err := keelson.Search(node, string(bytes.TrimSpace(lastText[len(lastText)-valueSize:])))
			if err == nil && !slices.Equal(found, []string{last.String()}) {
				err = fmt.Errorf("found %v instead of %v", found, last)
			}
			return err
		}))
		s.do(func() error { return s.stage.each(s.ctx, documents, p.readStock) })
		s.measure(used, timesTheText, memory)

		s.measure(backup, "ms", timed(3, func() error {
			size, err := keelson.Backup(s.ctx, node)
			// Each letter of a value has four random bits, which no compression removes.
			if err == nil && size < int64(held)/4 {
				err = fmt.Errorf("%d bytes cannot hold %d of text", size, held)
			}
			return err
		}))
		s.measure(write, "writes/s", p.writes(p.WriteFormats[0], toLeader, costClients))
	}
}

func (p Plan) stock(ctx context.Context, s stage, documents int) error {
	return s.each(ctx, documents, func(client Client, i int) error {
		_, err := client.Put(stockDocument(i), p.stockText(i))
		return err
	})
}

// readStock reads a document as applications do, and then as text.
func (p Plan) readStock(client Client, i int) error {
	doc := stockDocument(i)
	if _, err := client.ReadLocal(doc); err != nil {
		return err
	}
	got, err := client.Read(doc)
	if err == nil && !bytes.Equal(got, p.stockText(i)) {
		err = fmt.Errorf("%v differs from what was written", doc)
	}
	return err
}

// timed gives the median time of a step, in milliseconds.
func timed(times int, step func() error) measurement {
	return func(context.Context, stage) (Sample, error) {
		latencies := make([]time.Duration, times)
		for i := range latencies {
			began := time.Now()
			if err := step(); err != nil {
				return Sample{}, err
			}
			latencies[i] = time.Since(began)
		}
		sample := summarize(latencies)
		sample.Value = sample.P50
		return sample, nil
	}
}

func (s *script) acceptNewTerm() error {
	leader, err := s.stage.Leader()
	s.stage.term = leader.Term
	return err
}
