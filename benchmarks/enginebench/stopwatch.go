package enginebench

import (
	"context"
	"slices"
	"time"
)

// stopwatch times the calls of one workload, and nothing between them.
type stopwatch struct {
	calls []time.Duration
	total time.Duration
	rows  int
}

func (s *stopwatch) time(ctx context.Context, rows int, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	began := time.Now()
	err := call()
	took := time.Since(began)
	s.calls, s.total, s.rows = append(s.calls, took), s.total+took, s.rows+rows
	return err
}

// wantsMore reports whether to make another call. It allows the planned number, and up to ten times as
// many while their total time is too short to trust.
func (s *stopwatch) wantsMore(planned int) bool {
	return len(s.calls) < planned || len(s.calls) < 10*planned && s.total < 250*time.Millisecond
}

func (s *stopwatch) measure(workload string) Measure {
	slices.Sort(s.calls)
	// Percentiles use the nearest rank, so that each is the time of a real call.
	percentile := func(p int) time.Duration { return s.calls[(len(s.calls)*p+99)/100-1] }
	return Measure{
		Workload: workload, Calls: len(s.calls), Rows: s.rows,
		RowsPerSecond: float64(s.rows) / max(s.total, 1).Seconds(), P50: percentile(50), P99: percentile(99),
	}
}
