package enginebench

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/keelson-config/keelson/core"
)

// Report is the outcome of a comparison, in the shape of its JSON.
type Report struct {
	Seed    uint64   `json:"seed"`
	Scale   float64  `json:"scale"`
	System  string   `json:"system"`
	Cores   int      `json:"cores"`
	Engines []Result `json:"engines"`
}

// Result holds one engine's trials, or why it has none.
type Result struct {
	Engine string `json:"engine"`
	// Plugin is false for an engine that is linked in.
	Plugin bool    `json:"plugin"`
	Error  string  `json:"error,omitempty"`
	Trials []Trial `json:"trials,omitempty"`
}

// label marks a plugin as one, even if it was asked for by its bare name.
func (r Result) label() string {
	if r.Plugin {
		return core.PluginPrefix + strings.TrimPrefix(r.Engine, core.PluginPrefix)
	}
	return r.Engine
}

// Trial is one data set at one level.
type Trial struct {
	Level   string `json:"level"`
	DataSet string `json:"dataSet"`
	// Measures leaves out the workloads that do not apply, such as reopening a volatile engine.
	Measures []Measure `json:"measures"`
	// HostMemory and PluginMemory are peak resident sizes. They are known on Linux only.
	HostMemory   int64 `json:"hostMemoryBytes,omitempty"`
	PluginMemory int64 `json:"pluginMemoryBytes,omitempty"`
	// Disk is the size of the engine's files, or nil if a database server has them.
	Disk *int64 `json:"diskBytes,omitempty"`
}

// Measure is one workload's speed. Its percentiles are of calls, and a call may take many rows.
type Measure struct {
	Workload      string        `json:"workload"`
	Calls         int           `json:"calls"`
	Rows          int           `json:"rows"`
	RowsPerSecond float64       `json:"rowsPerSecond"`
	P50           time.Duration `json:"p50Nanoseconds"`
	P99           time.Duration `json:"p99Nanoseconds"`
}

// Err says which engines failed, if any did.
func (r *Report) Err() (err error) {
	for _, result := range r.Engines {
		if result.Error != "" {
			err = errors.Join(err, fmt.Errorf("engine %s has no figures: %s", result.Engine, result.Error))
		}
	}
	return err
}

// comparison is one figure of every engine that did not fail. The table and the chart both show these.
type comparison struct {
	dataSet, subject string
	cells            []cell
}

// cell is one engine's figure. One that does not apply has no text.
type cell struct {
	engine   string
	value    float64
	text     string
	p50, p99 string
}

func (r *Report) comparisons(level string) (speeds, sizes []comparison) {
	for _, set := range dataSets {
		add := func(to *[]comparison, subject string, figure func(Trial) cell) {
			found := comparison{dataSet: set.name, subject: subject}
			for _, result := range r.Engines {
				for _, done := range result.Trials {
					if done.Level == level && done.DataSet == set.name {
						next := figure(done)
						next.engine = result.label()
						found.cells = append(found.cells, next)
					}
				}
			}
			if slices.ContainsFunc(found.cells, func(c cell) bool { return c.text != "" }) {
				*to = append(*to, found)
			}
		}
		for _, w := range set.workloads {
			add(&speeds, w.name, func(done Trial) cell { return done.speed(w.name) })
		}
		add(&sizes, "memory", Trial.memory)
		add(&sizes, "disk", Trial.disk)
	}
	return speeds, sizes
}

func (t Trial) speed(workload string) cell {
	for _, m := range t.Measures {
		if m.Workload == workload {
			rate := humanize.Commaf(threeDigits(m.RowsPerSecond))
			return cell{value: m.RowsPerSecond, text: rate, p50: brief(m.P50), p99: brief(m.P99)}
		}
	}
	return cell{}
}

func (t Trial) memory() cell {
	if t.HostMemory == 0 {
		return cell{}
	}
	return size(t.HostMemory + t.PluginMemory)
}

func (t Trial) disk() cell {
	if t.Disk == nil {
		return cell{}
	}
	return size(*t.Disk)
}

func size(bytes int64) cell { return cell{value: float64(bytes), text: humanize.Bytes(uint64(bytes))} }

func threeDigits(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return rounded
}

func brief(d time.Duration) string { return time.Duration(threeDigits(float64(d))).String() }
