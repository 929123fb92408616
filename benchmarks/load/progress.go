package main

import (
	"fmt"
	"io"
	"time"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// progress shows each run as it begins, and its figures as it ends.
type progress struct {
	out         io.Writer
	began       time.Time
	step, steps int
}

func (p *progress) begin(ofCase, system string) {
	fmt.Fprintf(p.out, "[%d/%d %v] %s, %s:", p.step, p.steps, time.Since(p.began).Round(time.Second), ofCase, system)
}

func (p *progress) end(samples []workload.Sample, err error) {
	if err != nil {
		fmt.Fprintln(p.out, " no figure:", err)
		return
	}
	for _, sample := range samples {
		if sample.Part != "" {
			fmt.Fprintf(p.out, "\n    %s:", sample.Part)
		}
		fmt.Fprintf(p.out, " %s %s", number(sample.Value), sample.Unit)
	}
	fmt.Fprintln(p.out)
}
