package core

import (
	"context"
	"sync"
)

// openEngine lets an engine be closed while readers are in it, which Engine forbids:
// it interrupts them, and closes their iterators first.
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

func (e *openEngine) use(read func() error) error {
	e.inUse.RLock()
	defer e.inUse.RUnlock()
	if e.alive.Err() != nil {
		return errEngineClosed
	}
	return read()
}

func (e *openEngine) Get(ctx context.Context, bucket string, key []byte) (value []byte, err error) {
	err = e.use(func() error {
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

// cursor is a whole bucket, fixed when it was opened.
type cursor struct {
	engine *openEngine
	bucket string
	rows   Iterator
}

func (e *openEngine) scan(ctx context.Context, bucket string) (*cursor, error) {
	opened := &cursor{engine: e, bucket: bucket}
	return opened, e.use(func() (err error) {
		if opened.rows, err = e.Scan(ctx, bucket, nil, nil); err != nil {
			return err
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		e.cursors[opened] = true
		return nil
	})
}

func (e *openEngine) each(ctx context.Context, bucket string, visit func(key, value []byte) error) error {
	rows, err := e.scan(ctx, bucket)
	if err != nil {
		return err
	}
	defer rows.close()
	return rows.each(visit)
}

func (c *cursor) each(visit func(key, value []byte) error) error {
	return c.engine.use(func() error {
		for c.rows.Next() {
			if c.engine.alive.Err() != nil {
				return errEngineClosed
			}
			if err := visit(c.rows.Key(), c.rows.Value()); err != nil {
				return err
			}
		}
		return c.rows.Err()
	})
}

func (c *cursor) close() {
	// A failure to read has been reported by each, and a closed engine has closed its cursors.
	_ = c.engine.use(func() error {
		c.engine.mu.Lock()
		delete(c.engine.cursors, c)
		c.engine.mu.Unlock()
		return c.rows.Close()
	})
}
