package enginebench

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/keelson-config/keelson/core"
)

// benchRun measures one data set on one engine at one level, and produces a Trial. It has a process to itself.
type benchRun struct {
	job     job
	shape   shape
	random  *rand.Rand
	buckets [][]row
	store   store
	result  Trial

	// These describe the engine that was opened last. pluginPID is 0 if it is linked.
	volatile  bool
	pluginPID int
}

func runJob(ctx context.Context, j job, provider core.Provider, logger *slog.Logger) (Trial, error) {
	set := dataSets[j.DataSet]
	t := &benchRun{job: j, shape: set.shape.scaled(j.Scale)}
	t.result = Trial{Level: j.Level, DataSet: set.name}
	t.buckets = generate(t.shape, rand.New(rand.NewPCG(j.Seed, 0)))
	config := core.EngineConfig{Dir: t.engineDir(), URL: j.Engine.URL, Options: j.Engine.Options, Logger: logger}
	if config.URL != "" {
		if err := refuseUsedDatabase(ctx, provider, config); err != nil {
			return Trial{}, err
		}
	}
	t.store = t.newStore(t.observed(provider), config)
	err := t.run(ctx, set.workloads)
	return t.result, errors.Join(err, t.store.destroy())
}

func (t *benchRun) run(ctx context.Context, workloads []workload) (err error) {
	if err := t.open(ctx); err != nil {
		return err
	}
	for i, w := range workloads {
		// Each workload gets its own random stream, so that its choices do not depend on how many
		// calls the one before it made.
		t.random = rand.New(rand.NewPCG(t.job.Seed, uint64(1+i)))
		var watch stopwatch
		if err := w.run(t, ctx, &watch); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		if len(watch.calls) > 0 {
			t.result.Measures = append(t.result.Measures, watch.measure(w.name))
		}
	}
	t.result.HostMemory, err = peakMemory(os.Getpid())
	return errors.Join(err, t.notePluginMemory())
}

func (t *benchRun) engineDir() string { return filepath.Join(t.job.Dir, "engine") }

func (t *benchRun) open(ctx context.Context) error {
	if err := os.MkdirAll(t.engineDir(), 0o700); err != nil {
		return err
	}
	return t.store.open(ctx)
}

func (t *benchRun) newStore(provider core.Provider, config core.EngineConfig) store {
	if t.job.Level == atManager {
		return &managerStore{provider: provider, options: core.Options{
			Dir: config.Dir, URL: config.URL, EngineOptions: config.Options, Logger: config.Logger, Log: drivenLog{},
		}}
	}
	direct := &engineStore{provider: provider, config: config}
	for _, rows := range t.buckets {
		direct.buckets = append(direct.buckets, rows[0].bucket)
	}
	return direct
}

// observed wraps a provider to note facts about the engine that it opens, since a manager does not expose its engine.
func (t *benchRun) observed(provider core.Provider) core.Provider {
	open := func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		t.pluginPID = 0
		engine, err := provider.Open(ctx, config)
		if err != nil {
			return nil, err
		}
		t.volatile = engine.Traits().Volatile
		if plugin, ok := engine.(interface{ PID() int }); ok {
			t.pluginPID = plugin.PID()
		}
		return engine, nil
	}
	return core.Provider{Name: provider.Name, Open: open}
}

// refuseUsedDatabase keeps a trial, which ends by erasing the engine, away from a node's documents.
func refuseUsedDatabase(ctx context.Context, provider core.Provider, config core.EngineConfig) error {
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return err
	}
	engine, err := provider.Open(ctx, config)
	if err != nil {
		return err
	}
	err = each(ctx, engine, "config_version", "", "", func(_, _ []byte) error {
		return errors.New(
			"its database holds Keelson documents, which the benchmark would erase; give it an empty database")
	})
	release := engine.Destroy
	if err != nil {
		release = engine.Close
	}
	return errors.Join(err, release(), os.RemoveAll(config.Dir))
}
