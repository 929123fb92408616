package enginetest

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"sync"

	"github.com/keelson-config/keelson/core"
)

// trial is one run of a check: an engine, and a model of what it should hold.
// Its methods end the check at the first fault, by a panic that catch recovers.
type trial struct {
	ctx    context.Context
	target Target
	random *rand.Rand
	dir    string
	copy   string
	timer  timer
	engine *timedEngine
	model  model
}

type verdict struct{ err error }

func failf(format string, args ...any) { panic(verdict{fmt.Errorf(format, args...)}) }

func must(err error, call string) {
	if err != nil {
		failf("%s failed: %w", call, err)
	}
}

func catch(step func()) (err error) {
	// A store's mapped file may be read-only, or gone, under a slice that the engine handed out.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case verdict:
			err = cause.err
		default:
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	step()
	return nil
}

// during says when a fault of step came about.
func during(moment string, step func()) {
	if err := catch(step); err != nil {
		failf("%s, %w", moment, err)
	}
}

func runTrial(ctx context.Context, target Target, check func(*trial)) error {
	return inNewFolder(ctx, target, func(t *trial) {
		t.open()
		check(t)
	})
}

func inNewFolder(ctx context.Context, target Target, steps func(*trial)) error {
	dir, err := os.MkdirTemp("", "enginetest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	t := &trial{ctx: ctx, target: target, random: rand.New(rand.NewPCG(target.Seed, 0)), dir: dir, model: model{}}
	t.copy, t.timer.limit = fmt.Sprintf("enginetest-%016x", rand.Uint64()), target.CallTimeout
	err = catch(func() { steps(t) })
	if t.timer.settles() && t.engine != nil {
		err = cmp.Or(err, catch(t.destroy))
	}
	return err
}

// together runs the steps at once. Their context ends when any of them has returned.
func (t *trial) together(steps ...func(running context.Context)) {
	running, stop := context.WithCancel(t.ctx)
	defer stop()
	faults := make([]error, len(steps))
	var group sync.WaitGroup
	for i, step := range steps {
		group.Go(func() {
			defer stop()
			faults[i] = catch(func() { step(running) })
		})
	}
	group.Wait()
	if err := cmp.Or(faults...); err != nil {
		panic(verdict{err})
	}
}

func (t *trial) config() core.EngineConfig {
	return core.EngineConfig{Dir: t.dir, URL: t.target.URL, Copy: t.copy, Options: t.target.Options, Logger: t.target.Logger}
}

func (t *trial) open() { must(t.tryOpen(), "Open") }

func (t *trial) tryOpen() error {
	// The context of Open covers opening only, so end it to expose an engine that keeps it.
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	// Destroy may have removed the folder, and a node makes it anew too.
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	opened, config := &timedEngine{timer: &t.timer}, t.config()
	err := t.timer.call("Open", func() (err error) {
		opened.Engine, err = t.target.Provider.Open(ctx, config)
		return err
	})
	if err != nil {
		return err
	}
	t.engine = opened
	if opened.Traits().Volatile {
		t.expectForgotten()
	}
	return nil
}

// release hands over the engine for its last call.
func (t *trial) release() core.Engine {
	engine := t.engine
	t.engine = nil
	return engine
}

func (t *trial) close() { must(t.release().Close(), "Close") }

func (t *trial) destroy() {
	must(t.release().Destroy(), "Destroy")
	t.model.empty()
}

func (t *trial) write(batch ...core.Mutation) {
	t.model.apply(batch)
	must(t.engine.Write(t.ctx, batch), "Write")
}

func (t *trial) sync() { must(t.engine.Sync(t.ctx), "Sync") }

// noise returns bytes that do not compress.
func (t *trial) noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(t.random.Uint32()), byte(t.random.Uint32()), byte(t.random.Uint32())}).Read(data)
	return string(data)
}

func put(bucket, key, value string) core.Mutation {
	return core.Mutation{Bucket: bucket, Key: []byte(key), Value: []byte(value)}
}

func remove(bucket, key string) core.Mutation {
	return core.Mutation{Bucket: bucket, Key: []byte(key), Delete: true}
}

// fill returns a batch that gives count numbered keys one value.
func fill(bucket string, count int, value string) []core.Mutation {
	batch := make([]core.Mutation, count)
	for i := range batch {
		batch[i] = put(bucket, numbered(i), value)
	}
	return batch
}

func numbered(i int) string { return fmt.Sprintf("%06d", i) }
