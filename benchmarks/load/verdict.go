package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// verdict sets one of Keelson's figures against the peer's, and the ratio against its goal.
type verdict struct {
	Case   string `json:"case"`
	System string `json:"system"`
	workload.Goal
	Unit  string  `json:"unit"`
	Ours  float64 `json:"ours"`
	Peers float64 `json:"peers"`
	Ratio float64 `json:"ratio"`
	Met   bool    `json:"met"`
}

func (r row) pick(measure workload.Measure) (value float64, unit string) {
	switch measure {
	case workload.P50:
		return r.P50, string(measure)
	case workload.Memory:
		return r.Memory, string(measure)
	}
	return r.Median, r.Unit
}

// judge gives a verdict on each goal for which both sides have a figure.
func (r *report) judge(cases []workload.Case, peer string) {
	for _, c := range cases {
		for _, ours := range r.Rows {
			if ours.Case != c.Name || ours.System == peer {
				continue
			}
			for _, goal := range c.Goals {
				theirs := slices.IndexFunc(r.Rows, func(one row) bool { return one.System == peer && one.Case == cmp.Or(goal.Against, c.Name) })
				if theirs < 0 {
					continue
				}
				v := verdict{Case: c.Name, System: ours.System, Goal: goal}
				v.Ours, v.Unit = ours.pick(goal.Measure)
				v.Peers, _ = r.Rows[theirs].pick(goal.Measure)
				v.Ratio = v.Ours / v.Peers
				v.Met = goal.Met(v.Ratio)
				r.Verdicts = append(r.Verdicts, v)
			}
		}
	}
}

func (r *report) writeVerdicts(table io.Writer) {
	if len(r.Verdicts) > 0 {
		fmt.Fprintln(table, "\nCASE\tSYSTEM\tMEASURE\tOURS\tPEER'S\tRATIO\tTARGET\tVERDICT")
	}
	for _, v := range r.Verdicts {
		target, outcome := "at least "+figure(v.AtLeast), "MISSED"
		if v.AtMost > 0 {
			target = "at most " + figure(v.AtMost)
		}
		if v.Met {
			outcome = "met"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", v.Case, v.System, v.Unit, figure(v.Ours), figure(v.Peers), figure(v.Ratio), target, outcome)
	}
}
