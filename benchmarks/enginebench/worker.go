package enginebench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins"
)

// job is what a worker reads from its standard input.
type job struct {
	Engine  Engine
	Plugins plugins.Host
	Level   string
	DataSet int
	Seed    uint64
	Scale   float64
	Dir     string
}

// answer is what a worker writes to its standard output.
type answer struct {
	Trial Trial
	Error string
}

// cleanUpTime is how long an interrupted worker gets to erase its engine.
const cleanUpTime = 10 * time.Second

// delegate runs a trial in a new process, which has no memory or threads left from another.
func (b Bench) delegate(ctx context.Context, j job) (_ Trial, err error) {
	if j.Dir, err = os.MkdirTemp(b.Dir, "keelson-bench-"); err != nil {
		return Trial{}, err
	}
	defer os.RemoveAll(j.Dir)

	var output bytes.Buffer
	worker := exec.CommandContext(ctx, b.Worker[0], b.Worker[1:]...)
	worker.Stdout, worker.Stderr = &output, b.Progress
	input, err := worker.StdinPipe()
	if err != nil {
		return Trial{}, err
	}
	worker.Cancel, worker.WaitDelay = input.Close, cleanUpTime
	if err := worker.Start(); err != nil {
		return Trial{}, err
	}
	if err := errors.Join(json.NewEncoder(input).Encode(j), worker.Wait()); err != nil {
		return Trial{}, fmt.Errorf("its process failed: %w", err)
	}
	var got answer
	if err := json.Unmarshal(output.Bytes(), &got); err != nil {
		return Trial{}, fmt.Errorf("its figures cannot be read; a linked engine must not print to standard output: %w",
			err)
	}
	if got.Error != "" {
		return Trial{}, errors.New(got.Error)
	}
	return got.Trial, nil
}

// Work runs one trial for [Bench.Run], on the standard streams of a process of its own.
// When the input ends, because Run was interrupted or killed, it cleans up and returns.
func Work(ctx context.Context, input io.Reader, output, log io.Writer) error {
	var j job
	if err := json.NewDecoder(input).Decode(&j); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, input)
		cancel()
	}()

	var done answer
	provider, err := core.Lookup(j.Engine.Name, &j.Plugins)
	if err == nil {
		logger := slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
		done.Trial, err = runJob(ctx, j, provider, logger)
	}
	if err := errors.Join(err, os.RemoveAll(j.Dir)); err != nil {
		done = answer{Error: err.Error()}
	}
	return json.NewEncoder(output).Encode(done)
}
