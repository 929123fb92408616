package core

import (
	"context"
	"errors"
	"sync"
)

// openEngine wraps an Engine so that it can be closed during reads, which Engine itself forbids. It
// first interrupts the readers, and closes their iterators.
type openEngine struct {
	Engine
	traits Traits

	alive context.Context
	stop  context.CancelFunc
	// inUse is held shared by each call that reads, and exclusively to close.
	inUse   sync.RWMutex
	mu      sync.Mutex
	cursors map[*cursor]bool
}

var errEngineClosed = Errorf(ErrUnavailable, "the storage engine is closed or restarting")

func newOpenEngine(engine Engine) *openEngine {
	alive, stop := context.WithCancel(context.Background())
	return &openEngine{Engine: engine, traits: engine.Traits(), alive: alive, stop: stop, cursors: map[*cursor]bool{}}
}

// readContext returns the context for a read, which ends when the caller's does or the engine is
// released. It leaves out the caller's deadline: a plugin that is told a deadline could fail on it just
// before the caller's context ends, and that would look like a failure of the engine.
func (e *openEngine) readContext(caller context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(e.alive)
	stop := context.AfterFunc(caller, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// use runs one call into the engine. The call must not wait for the caller, since release waits for the call.
func (e *openEngine) use(caller context.Context, read func() error) error {
	e.inUse.RLock()
	defer e.inUse.RUnlock()
	if err := e.interruption(caller); err != nil {
		return err
	}
	err := read()
	if err == nil {
		return nil
	}
	// What an interrupted engine reports, such as a missing row, says nothing about its data.
	if interrupted := e.interruption(caller); interrupted != nil {
		return interrupted
	}
	return err
}

// interruption returns an error if the engine has been released or the caller has given up.
func (e *openEngine) interruption(caller context.Context) error {
	if e.alive.Err() != nil {
		return errEngineClosed
	}
	return caller.Err()
}

func (e *openEngine) Get(caller context.Context, bucket string, key []byte) (value []byte, err error) {
	ctx, cancel := e.readContext(caller)
	defer cancel()
	err = e.use(caller, func() error {
		value, err = e.Engine.Get(ctx, bucket, key)
		return err
	})
	return value, err
}

// release ends the engine with its Close or Destroy, unless it has ended already.
func (e *openEngine) release(end func(Engine) error) error {
	if e.alive.Err() != nil {
		return nil
	}
	e.stop()
	e.inUse.Lock()
	defer e.inUse.Unlock()
	for open := range e.cursors {
		_ = open.rows.Close() // the engine's own end reports what matters
	}
	return end(e.Engine)
}

// cursor reads a whole bucket, as it was when the cursor was opened.
type cursor struct {
	engine *openEngine
	bucket string
	caller context.Context
	rows   Iterator
	cancel context.CancelFunc
}

func (e *openEngine) scan(caller context.Context, bucket string) (*cursor, error) {
	ctx, cancel := e.readContext(caller)
	opened := &cursor{engine: e, bucket: bucket, caller: caller, cancel: cancel}
	err := e.use(caller, func() (err error) {
		if opened.rows, err = e.Scan(ctx, bucket, nil, nil); err != nil {
			return err
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		e.cursors[opened] = true
		return nil
	})
	if err != nil {
		cancel()
		return nil, err
	}
	return opened, nil
}

func (e *openEngine) each(ctx context.Context, bucket string, visit func(key, value []byte) error) error {
	rows, err := e.scan(ctx, bucket)
	if err != nil {
		return err
	}
	defer rows.close()
	return rows.each(visit)
}

// each gives visit copies of the rows, valid until it returns. So visit may take any time, as it
// does when it writes to a slow client, and the engine can be released meanwhile.
func (c *cursor) each(visit func(key, value []byte) error) error {
	var key, value []byte
	next := func() error {
		if !c.rows.Next() {
			if err := c.rows.Err(); err != nil {
				return err
			}
			return errLastRow
		}
		key, value = append(key[:0], c.rows.Key()...), append(value[:0], c.rows.Value()...)
		return nil
	}
	for {
		err := c.engine.use(c.caller, next)
		if errors.Is(err, errLastRow) {
			return nil
		}
		if err == nil {
			err = visit(key, value)
		}
		if err != nil {
			return err
		}
	}
}

// errLastRow marks the end of a cursor's rows. It is an error so that use replaces it after an
// interruption, which may have ended the rows early.
var errLastRow = errors.New("no more rows")

func (c *cursor) close() {
	defer c.cancel()
	// A failure to read has been reported by each, and a closed engine has closed its cursors.
	_ = c.engine.use(context.Background(), func() error {
		c.engine.mu.Lock()
		delete(c.engine.cursors, c)
		c.engine.mu.Unlock()
		return c.rows.Close()
	})
}
