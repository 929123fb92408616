package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// verdict sets one of Keelson's figures against etcd's or another of its own, and the ratio against its goal.
type verdict struct {
	Case   string `json:"case"`
	System string `json:"system"`
	workload.Goal
	Unit  string  `json:"unit"`
	Ours  float64 `json:"ours"`
	Base  float64 `json:"base,omitempty"`
	Ratio float64 `json:"ratio"`
	Met   bool    `json:"met"`
}

func (r row) pick(measure workload.Measure) (value float64, unit string) {
	switch measure {
	case workload.P50:
		return r.P50, string(measure)
	case workload.P99:
		return r.P99, string(measure)
	case workload.CPU:
		return r.CPU, string(measure)
	case workload.Memory:
		return r.Memory, string(measure)
	}
	return r.Median, r.Unit
}

// judge gives Keelson a verdict on each goal for which there are figures.
func (r *report) judge(cases []workload.Case, keelsons []string, etcd string) {
	for _, c := range cases {
		for _, ours := range r.Rows {
			for _, goal := range c.Goals {
				if ours.Case != workload.RowName(c.Name, goal.Part) || !slices.Contains(keelsons, ours.System) {
					continue
				}
				v := verdict{Case: ours.Case, System: ours.System, Goal: goal}
				v.Ours, v.Unit = ours.pick(goal.Measure)
				v.Ratio = v.Ours
				if goal.Basis != workload.Absolute {
					bases := r.bases(ours, goal, etcd)
					if len(bases) == 0 {
						continue
					}
					v.Base = slices.Max(bases)
					v.Ratio = share(v.Ours, v.Base)
				}
				// A run too short for the CPU clock's steps has no ratio, and meets nothing.
				v.Met = goal.Met(v.Ratio) && (v.Ratio > 0 || goal.Basis == workload.Absolute)
				r.Verdicts = append(r.Verdicts, v)
			}
		}
	}
}

// bases are the figures that the goal sets a row against.
func (r *report) bases(ours row, goal workload.Goal, etcd string) (found []float64) {
	system := etcd
	if goal.Basis == workload.Own {
		system = ours.System
	}
	for _, one := range r.Rows {
		if one.System == system &&
			(slices.Contains(goal.Against, one.Case) || goal.Against == nil && one.Case == ours.Case) {
			value, _ := one.pick(goal.Measure)
			found = append(found, value)
		}
	}
	return found
}

// baseName says what the figure was divided by.
func (v verdict) baseName() string {
	switch {
	case v.Basis == workload.Absolute:
		return "-"
	case v.Basis == workload.Etcd:
		return "etcd"
	case len(v.Against) > 1:
		return "the highest"
	}
	ofCase, _, _ := strings.Cut(v.Against[0], ": ")
	return ofCase
}

func (r *report) writeVerdicts(table io.Writer) {
	if len(r.Verdicts) > 0 {
		fmt.Fprintln(table, "\nCASE\tSYSTEM\tMEASURE\tOURS\tAGAINST\tITS\tRATIO\tTARGET\tVERDICT")
	}
	for _, v := range r.Verdicts {
		target, outcome := "at least "+figure(v.AtLeast), "MISSED"
		if v.AtMost > 0 {
			target = "at most " + figure(v.AtMost)
		}
		if v.Met {
			outcome = "met"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			v.Case, v.System, v.Unit, number(v.Ours), v.baseName(), figure(v.Base),
			figure(share(v.Ours, v.Base)), target, outcome)
	}
}
