package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"text/tabwriter"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

type report struct {
	Machine  string    `json:"machine"`
	Seed     uint64    `json:"seed"`
	Seconds  float64   `json:"secondsPerRun"`
	Rows     []row     `json:"rows"`
	Verdicts []verdict `json:"targets,omitempty"`
}

// row is one case on one system. Its figures are medians over its runs.
type row struct {
	Case   string  `json:"case"`
	System string  `json:"system"`
	Unit   string  `json:"unit"`
	Median float64 `json:"median"`
	// Spread is the range of the runs, as a share of Median.
	Spread float64 `json:"spread"`
	P50    float64 `json:"p50Ms,omitempty"`
	P99    float64 `json:"p99Ms,omitempty"`
	CPU    float64 `json:"cpuMicrosPerOperation,omitempty"`
	Memory float64 `json:"memoryMB,omitempty"`
	// OfFirst is Median over the first system's, and OfWrite over that of whole writes on this system.
	OfFirst float64           `json:"ratioToFirst"`
	OfWrite float64           `json:"ratioToWrite,omitempty"`
	Runs    []workload.Sample `json:"runs"`
}

func newReport(plan workload.Plan) *report {
	machine := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	return &report{Machine: machine, Seed: plan.Seed, Seconds: plan.Duration.Seconds()}
}

// compare has the systems take turns at each case, with another going first in each round.
func (r *report) compare(ctx context.Context, cases []workload.Case, keelsons []workload.System, peer workload.System, progress io.Writer) error {
	contenders := func(c workload.Case) []workload.System {
		if peer == nil || c.KeelsonOnly {
			return keelsons
		}
		return append(slices.Clone(keelsons), peer)
	}
	step, steps := 0, 0
	for _, c := range cases {
		steps += c.Runs * len(contenders(c))
	}
	for _, c := range cases {
		systems := contenders(c)
		samples := make([][]workload.Sample, len(systems))
		for round := range c.Runs {
			for turn := range systems {
				i := (round + turn) % len(systems)
				step++
				fmt.Fprintf(progress, "[%d/%d] %s, %s: ", step, steps, c.Name, systems[i].Name())
				sample, err := c.Run(ctx, systems[i])
				if ctx.Err() != nil {
					err = context.Cause(ctx)
				}
				if err != nil {
					fmt.Fprintln(progress, "no figure")
					return fmt.Errorf("%s, %s: %w", c.Name, systems[i].Name(), err)
				}
				fmt.Fprintln(progress, figure(sample.Value), c.Unit)
				samples[i] = append(samples[i], sample)
			}
		}
		for i, system := range systems {
			r.add(c, system.Name(), samples[i])
		}
	}
	return nil
}

func (r *report) add(c workload.Case, system string, runs []workload.Sample) {
	sorted := func(of func(workload.Sample) float64) (values []float64) {
		for _, run := range runs {
			values = append(values, of(run))
		}
		slices.Sort(values)
		return values
	}
	values := sorted(func(s workload.Sample) float64 { return s.Value })
	added := row{
		Case: c.Name, System: system, Unit: c.Unit, Runs: runs, OfFirst: 1,
		Median: median(values), Spread: (values[len(values)-1] - values[0]) / median(values),
		P50:    median(sorted(func(s workload.Sample) float64 { return s.P50 })),
		P99:    median(sorted(func(s workload.Sample) float64 { return s.P99 })),
		CPU:    median(sorted(func(s workload.Sample) float64 { return s.CPU })),
		Memory: median(sorted(func(s workload.Sample) float64 { return s.Memory })),
	}
	for _, earlier := range slices.Backward(r.Rows) {
		if earlier.Case == c.Name {
			added.OfFirst = added.Median / earlier.Median
		}
		if earlier.Case == c.Beside && earlier.System == system {
			added.OfWrite = added.Median / earlier.Median
		}
	}
	r.Rows = append(r.Rows, added)
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

func (r *report) writeTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s; seed %d; runs of %vs\n\n", r.Machine, r.Seed, r.Seconds)
	fmt.Fprintln(table, "CASE\tSYSTEM\tRUNS\tMEDIAN\tSPREAD\tP50 MS\tP99 MS\tCPU µS/OP\tMB\tOF FIRST\tOF WRITE")
	for _, one := range r.Rows {
		spread := "-"
		if len(one.Runs) > 1 {
			spread = fmt.Sprintf("%.0f%%", 100*one.Spread)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s %s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", one.Case, one.System, len(one.Runs), figure(one.Median), one.Unit,
			spread, figure(one.P50), figure(one.P99), figure(one.CPU), figure(one.Memory), figure(one.OfFirst), figure(one.OfWrite))
	}
	for _, one := range r.Rows {
		if note := one.Runs[0].Note; note != "" {
			fmt.Fprintf(table, "\n%s, %s: %s\n", one.Case, one.System, note)
		}
	}
	r.writeVerdicts(table)
	return table.Flush()
}

func figure(value float64) string {
	switch {
	case value == 0:
		return "-"
	case value >= 100:
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.2f", value)
}
