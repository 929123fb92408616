package enginetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
)

// blockedAfter is the default limit on a Write or Sync beside an open iterator. Such batches are small.
const blockedAfter = 30 * time.Second

var errBlocked = errors.New("blocked while an iterator was open")

// timer gives up on calls that take too long. The check then unwinds and closes its
// iterators, which frees a call that was waiting for one.
type timer struct {
	// limit is 0 for none.
	limit time.Duration
	// running counts the calls under a limit, also those that were given up.
	running sync.WaitGroup
	gaveUp  atomic.Bool
}

// within reports whether the call ended in time. If not, it may still be running.
func (t *timer) within(limit time.Duration, call func() error) (inTime bool, err error) {
	if limit == 0 {
		return true, call()
	}
	type outcome struct{ err, fault error }
	done, began := make(chan outcome, 1), time.Now()
	t.running.Go(func() {
		var o outcome
		o.fault = catch(func() { o.err = call() })
		done <- o
	})
	select {
	case o := <-done:
		if o.fault != nil {
			panic(checkEnded{o.fault})
		}
		// A plugin's host has the same limit, and may be the first to notice it.
		return o.err == nil || time.Since(began) < limit, o.err
	case <-time.After(limit):
		t.gaveUp.Store(true)
		return false, nil
	}
}

func (t *timer) call(name string, call func() error) error {
	inTime, err := t.within(t.limit, call)
	if !inTime {
		panic(checkEnded{overdue(name, t.limit)})
	}
	return err
}

func overdue(call string, limit time.Duration) error {
	return fmt.Errorf("%s did not return within %v; "+
		"if the engine is only slow, raise --timeout (in Go, Target.CallTimeout)", call, limit)
}

// awaitAbandoned waits a little for the calls that timed out, and reports whether they have ended.
func (t *timer) awaitAbandoned() bool {
	if !t.gaveUp.Load() {
		return true
	}
	settled := make(chan struct{})
	go func() {
		t.running.Wait()
		close(settled)
	}()
	select {
	case <-settled:
		return true
	case <-time.After(cleanUpGrace):
		return false
	}
}

// timedEngine puts every call to an engine under a timer.
type timedEngine struct {
	core.Engine
	timer *timer
	// iterators maps each open *timedIterator to the number of writes begun before it.
	iterators sync.Map
	writes    atomic.Int64
}

func (e *timedEngine) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	var value []byte
	err := e.timer.call("Get", func() (err error) {
		value, err = e.Engine.Get(ctx, bucket, key)
		return err
	})
	return value, err
}

func (e *timedEngine) Scan(ctx context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	opened := &timedIterator{engine: e}
	err := e.timer.call("Scan", func() (err error) {
		opened.Iterator, err = e.Engine.Scan(ctx, bucket, from, to)
		return err
	})
	if err != nil {
		return nil, err
	}
	e.iterators.Store(opened, e.writes.Load())
	return opened, nil
}

func (e *timedEngine) Write(ctx context.Context, batch []core.Mutation) error {
	return e.writing("Write", func() error { return e.Engine.Write(ctx, batch) })
}

func (e *timedEngine) Sync(ctx context.Context) error {
	return e.writing("Sync", func() error { return e.Engine.Sync(ctx) })
}

// writing runs a Write or Sync under the timer. If the call times out, it blames an iterator only if
// one was open for the whole time.
func (e *timedEngine) writing(name string, call func() error) error {
	number := e.writes.Add(1)
	if !e.hasIteratorOlderThan(number) {
		return e.timer.call(name, call)
	}
	limit := cmp.Or(e.timer.limit, blockedAfter)
	inTime, err := e.timer.within(limit, call)
	switch {
	case inTime:
	case e.hasIteratorOlderThan(number):
		failf("%s %w: %w", name, errBlocked, overdue("it", limit))
	default:
		failf("%w", overdue(name, limit))
	}
	return err
}

func (e *timedEngine) hasIteratorOlderThan(write int64) bool {
	for _, writesBefore := range e.iterators.Range {
		if writesBefore.(int64) < write {
			return true
		}
	}
	return false
}

func (e *timedEngine) Close() error { return e.timer.call("Close", e.Engine.Close) }

func (e *timedEngine) Destroy() error { return e.timer.call("Destroy", e.Engine.Destroy) }

type timedIterator struct {
	core.Iterator
	engine *timedEngine
	inNext atomic.Bool
}

func (i *timedIterator) Next() bool {
	var more bool
	i.inNext.Store(true)
	_ = i.engine.timer.call("Iterator.Next", func() error {
		defer i.inNext.Store(false)
		more = i.Iterator.Next()
		return nil
	})
	return more
}

// Close leaves an iterator alone whose Next was given up and is still running.
func (i *timedIterator) Close() error {
	i.engine.iterators.Delete(i)
	if i.inNext.Load() {
		return nil
	}
	return i.engine.timer.call("Iterator.Close", i.Iterator.Close)
}
