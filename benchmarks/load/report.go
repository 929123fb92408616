package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

type report struct {
	Machine string  `json:"machine"`
	Seed    uint64  `json:"seed"`
	Seconds float64 `json:"secondsPerRun"`
	// Absent names the peers that were asked for and are not installed.
	Absent []string `json:"absent,omitempty"`
	// Failures says why a case has no row for a system.
	Failures []string  `json:"failures,omitempty"`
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
	Spread  float64 `json:"spread"`
	P50     float64 `json:"p50Ms,omitempty"`
	P99     float64 `json:"p99Ms,omitempty"`
	CPU     float64 `json:"cpuMicrosPerOperation,omitempty"`
	LoadCPU float64 `json:"loadCpuMicrosPerOperation,omitempty"`
	Memory  float64 `json:"memoryMB,omitempty"`
	// OfFirst is Median over the first system's, and OfWrite over that of whole writes on this system.
	OfFirst float64           `json:"ratioToFirst"`
	OfWrite float64           `json:"ratioToWrite,omitempty"`
	Runs    []workload.Sample `json:"runs"`
}

func newReport(plan workload.Plan) *report {
	machine := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	return &report{Machine: machine, Seed: plan.Seed, Seconds: plan.Duration.Seconds()}
}

// compare runs each case on the systems that can do it.
// A system that fails a case has no figure for it, and the rest goes on.
func (r *report) compare(
	ctx context.Context, cases []workload.Case, systems []workload.System, out io.Writer,
) (err error) {
	shown := &progress{out: out, began: time.Now()}
	for _, c := range cases {
		for _, system := range systems {
			shown.steps += c.RunsOn(system)
		}
	}
	for _, c := range cases {
		able := slices.DeleteFunc(slices.Clone(systems),
			func(system workload.System) bool { return c.RunsOn(system) == 0 })
		err = errors.Join(err, r.takeTurns(ctx, c, able, shown))
		if ctx.Err() != nil {
			return errors.Join(err, context.Cause(ctx))
		}
	}
	return err
}

// takeTurns has another system go first in each round.
func (r *report) takeTurns(ctx context.Context, c workload.Case, systems []workload.System, shown *progress) error {
	runs, failures := make([][][]workload.Sample, len(systems)), make([]error, len(systems))
	for round := range c.Runs {
		for turn := range systems {
			i := (round + turn) % len(systems)
			if round >= c.RunsOn(systems[i]) {
				continue
			}
			if shown.step++; failures[i] != nil {
				continue
			}
			shown.begin(c.Name, systems[i].Name())
			samples, err := c.Run(ctx, systems[i])
			if ctx.Err() != nil {
				shown.end(nil, context.Cause(ctx))
				return nil
			}
			shown.end(samples, err)
			runs[i] = append(runs[i], samples)
			if err != nil {
				failures[i] = fmt.Errorf("%s, %s: %w", c.Name, systems[i].Name(), err)
				r.Failures = append(r.Failures, failures[i].Error())
			}
		}
	}
	for i, system := range systems {
		for part := 0; failures[i] == nil && part < len(runs[i][0]); part++ {
			var samples []workload.Sample
			for _, run := range runs[i] {
				samples = append(samples, run[part])
			}
			r.add(c, system.Name(), samples)
		}
	}
	return errors.Join(failures...)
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
		Case: workload.RowName(c.Name, runs[0].Part), System: system, Unit: runs[0].Unit, Runs: runs, OfFirst: 1,
		Median: median(values), Spread: share(values[len(values)-1]-values[0], median(values)),
		P50:     median(sorted(func(s workload.Sample) float64 { return s.P50 })),
		P99:     median(sorted(func(s workload.Sample) float64 { return s.P99 })),
		CPU:     median(sorted(func(s workload.Sample) float64 { return s.CPU })),
		LoadCPU: median(sorted(func(s workload.Sample) float64 { return s.LoadCPU })),
		Memory:  median(sorted(func(s workload.Sample) float64 { return s.Memory })),
	}
	for _, earlier := range slices.Backward(r.Rows) {
		if earlier.Case == added.Case {
			added.OfFirst = share(added.Median, earlier.Median)
		}
		if earlier.Case == c.Beside && earlier.System == system {
			added.OfWrite = share(added.Median, earlier.Median)
		}
	}
	r.Rows = append(r.Rows, added)
}

// share is 0, which stands for no figure, if the whole is.
func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

func (r *report) writeTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s; seed %d; runs of %vs\n\n", r.Machine, r.Seed, r.Seconds)
	fmt.Fprintln(table,
		"CASE\tSYSTEM\tRUNS\tMEDIAN\tSPREAD\tP50 MS\tP99 MS\tCPU µS/OP\tLOAD µS/OP\tMB\tOF FIRST\tOF WRITE")
	for _, one := range r.Rows {
		spread := "-"
		if len(one.Runs) > 1 {
			spread = fmt.Sprintf("%.0f%%", 100*one.Spread)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s %s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			one.Case, one.System, len(one.Runs), number(one.Median), one.Unit,
			spread, figure(one.P50), figure(one.P99), figure(one.CPU), figure(one.LoadCPU),
			figure(one.Memory), figure(one.OfFirst), figure(one.OfWrite))
	}
	var notes []string
	for _, one := range r.Rows {
		if note := one.Runs[0].Note; note != "" {
			notes = append(notes, fmt.Sprintf("%s, %s: %s", one.Case, one.System, note))
		}
	}
	if len(r.Absent) > 0 {
		notes = append(notes, absence(r.Absent))
	}
	if len(notes) > 0 {
		fmt.Fprintf(table, "\n%s\n", strings.Join(notes, "\n"))
	}
	r.writeVerdicts(table)
	return table.Flush()
}

func figure(value float64) string {
	if value == 0 {
		return "-"
	}
	return number(value)
}

func number(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.2f", value)
}
