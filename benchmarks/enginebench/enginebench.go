// Package enginebench measures storage engines against each other, on the same seeded
// workloads. It is behind `keelson engine bench`. Start with [Bench.Run].
package enginebench

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins"
)

// Engine is one of the engines to compare.
type Engine struct {
	// Name is as for config.raft.db.type.
	Name    string
	Options map[string]string
	// URL is the address of an empty database. It is in no report and on no command line.
	URL string
}

// Bench is one comparison.
type Bench struct {
	Engines []Engine
	// Plugins finds the engines that are not linked in. Its Logger must be nil.
	Plugins plugins.Host
	Seed    uint64
	// Scale multiplies the numbers of rows and of reads. It is above 0 and at most 100.
	Scale float64
	// Dir is where the temporary folders go. Empty means the system's place for them.
	Dir string
	// Worker is a command, with its arguments, that calls Work.
	Worker []string
	// Progress gets a line for each trial, and what engines log.
	Progress io.Writer
}

// maxScale keeps a mistyped scale from filling the disk.
const maxScale = 100

// Run measures every engine. One that fails has its Error in the report, and no figures.
func (b Bench) Run(ctx context.Context) (*Report, error) {
	if !(b.Scale > 0 && b.Scale <= maxScale) {
		return nil, fmt.Errorf("the scale must be above 0 and at most %d, not %v", maxScale, b.Scale)
	}
	report := &Report{
		Seed: b.Seed, Scale: b.Scale, System: runtime.GOOS + "/" + runtime.GOARCH, Cores: runtime.NumCPU(),
	}
	for _, engine := range b.Engines {
		report.Engines = append(report.Engines, Result{
			Engine: engine.Name, Plugin: !slices.Contains(core.LinkedEngines(), engine.Name),
		})
	}
	// Engines take turns at each trial, so that the figures compared are close in time.
	step, steps := 0, len(levels)*len(dataSets)*len(b.Engines)
	for _, level := range levels {
		for set := range dataSets {
			for i, engine := range b.Engines {
				step++
				result := &report.Engines[i]
				if result.Error != "" {
					continue
				}
				label := level + " level, " + dataSets[set].name
				fmt.Fprintf(b.Progress, "[%d/%d] %s: %s\n", step, steps, label, engine.Name)
				done, err := b.delegate(ctx, job{
					Engine: engine, Plugins: b.Plugins, Level: level, DataSet: set, Seed: b.Seed, Scale: b.Scale,
				})
				switch {
				case ctx.Err() != nil:
					return nil, fmt.Errorf("the benchmark was cut short: %w", context.Cause(ctx))
				case err != nil:
					result.Trials, result.Error = nil, label+": "+err.Error()
					fmt.Fprintf(b.Progress, "%s failed, and is left out from here on\n", engine.Name)
				default:
					result.Trials = append(result.Trials, done)
				}
			}
		}
	}
	return report, nil
}
