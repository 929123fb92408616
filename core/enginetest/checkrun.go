package enginetest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"sync"

	"github.com/keelson-config/keelson/core"
)

// checkRun is one run of a check: an engine, and a model of what it should hold. Its methods end the
// check at the first fault, by a panic that catch recovers.
type checkRun struct {
	ctx    context.Context
	target Target
	random *rand.Rand
	dir    string
	copy   string
	timer  timer
	engine *timedEngine
	model  model
}

// checkEnded is the value of the panic that ends a check. err is the check's result.
type checkEnded struct{ err error }

func failf(format string, args ...any) { panic(checkEnded{fmt.Errorf(format, args...)}) }

func must(err error, call string) {
	if err != nil {
		failf("%s failed: %w", call, err)
	}
}

func catch(step func()) (err error) {
	// An engine may hand out a slice of a memory-mapped file that is read-only, or later unmapped.
	// Touching it must fail the check, and not end the process.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case checkEnded:
			err = cause.err
		default:
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	step()
	return nil
}

// during runs step, and starts the message of any fault with moment.
func during(moment string, step func()) {
	if err := catch(step); err != nil {
		failf("%s, %w", moment, err)
	}
}

func runCheck(ctx context.Context, target Target, check func(*checkRun)) error {
	return inNewFolder(ctx, target, func(t *checkRun) {
		t.open()
		check(t)
	})
}

func inNewFolder(ctx context.Context, target Target, steps func(*checkRun)) error {
	dir, err := os.MkdirTemp("", "enginetest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	t := &checkRun{ctx: ctx, target: target, random: rand.New(rand.NewPCG(target.Seed, 0)), dir: dir, model: model{}}
	t.copy, t.timer.limit = fmt.Sprintf("enginetest-%016x", rand.Uint64()), target.CallTimeout
	err = catch(func() { steps(t) })
	if t.timer.awaitAbandoned() && t.engine != nil {
		destroyErr := catch(t.destroy)
		if err == nil {
			err = destroyErr
		}
	}
	return err
}

// together runs the steps at once. Their context ends when any of them has returned.
func (t *checkRun) together(steps ...func(running context.Context)) {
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
	for _, err := range faults {
		if err != nil {
			panic(checkEnded{err})
		}
	}
}

func (t *checkRun) config() core.EngineConfig {
	return core.EngineConfig{
		Dir: t.dir, URL: t.target.URL, Copy: t.copy, Options: t.target.Options, Logger: t.target.Logger,
	}
}

func (t *checkRun) open() { must(t.tryOpen(), "Open") }

func (t *checkRun) tryOpen() error {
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

// release returns the engine and forgets it, so that it is closed or destroyed only once.
func (t *checkRun) release() core.Engine {
	engine := t.engine
	t.engine = nil
	return engine
}

func (t *checkRun) close() { must(t.release().Close(), "Close") }

func (t *checkRun) destroy() {
	must(t.release().Destroy(), "Destroy")
	t.model.empty()
}

func (t *checkRun) write(batch ...core.Mutation) {
	t.model.apply(batch)
	must(t.engine.Write(t.ctx, batch), "Write")
}

func (t *checkRun) sync() { must(t.engine.Sync(t.ctx), "Sync") }

// noise returns bytes that do not compress.
func (t *checkRun) noise(size int) string {
	data := make([]byte, size)
	seed := [32]byte{byte(t.random.Uint32()), byte(t.random.Uint32()), byte(t.random.Uint32())}
	_, _ = rand.NewChaCha8(seed).Read(data)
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
