package remote

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/internal/flatkey"
)

// concurrentGets bounds the connections that readers of history take from a shared server.
const concurrentGets = 4

type engine struct {
	*session
	gets    chan struct{}
	closing chan struct{}
	renewer sync.WaitGroup

	committing sync.Mutex
	// failure is that of a commit. What the database holds is then unknown, so every later call fails too.
	failure atomic.Pointer[error]
}

func newEngine(s *session) *engine {
	e := &engine{session: s, gets: make(chan struct{}, concurrentGets), closing: make(chan struct{})}
	e.renewer.Go(e.keepRenewing)
	return e
}

// keepRenewing changes the fencing token regularly, which shows other processes that this one is alive.
func (e *engine) keepRenewing() {
	for {
		select {
		case <-e.closing:
			return
		case <-time.After(renewalInterval):
		}
		if e.apply(Change{}) != nil {
			return
		}
	}
}

func (e *engine) stopRenewing() {
	close(e.closing)
	e.renewer.Wait()
}

func (e *engine) failed() error {
	if failure := e.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// apply commits a change. It ignores the caller's context, because an abandoned commit has an unknown
// outcome, and that would fail the engine.
func (e *engine) apply(change Change) error {
	e.committing.Lock()
	defer e.committing.Unlock()
	err := e.failed()
	if err == nil {
		err = e.commit(context.Background(), change)
	}
	if err != nil {
		e.failure.Store(&err)
	}
	return err
}

func (e *engine) Write(_ context.Context, batch []core.Mutation) error {
	last := make(map[string]*core.Mutation, len(batch))
	for i := range batch {
		last[string(flatkey.Join(batch[i].Bucket, batch[i].Key))] = &batch[i]
	}
	change := Change{Remove: make([][]byte, 0, len(last)), Add: make([]Row, 0, len(last))}
	for _, name := range slices.Sorted(maps.Keys(last)) {
		path, mutation := []byte(name), last[name]
		change.Remove = append(change.Remove, path)
		if mutation.Delete {
			continue
		}
		// An empty value still takes one row.
		for part, rest := 0, mutation.Value; part == 0 || len(rest) > 0; part++ {
			size := min(len(rest), e.database.PartSize)
			change.Add = append(change.Add, Row{Path: path, Part: part, Bytes: rest[:size]})
			rest = rest[size:]
		}
	}
	return e.apply(change)
}

// Sync has nothing to do, because every commit is durable. That is affordable: a node commits about once a second.
func (e *engine) Sync(context.Context) error { return e.failed() }

func (e *engine) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	select {
	case e.gets <- struct{}{}:
		defer func() { <-e.gets }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	rows, err := e.Scan(ctx, bucket, key, append(bytes.Clone(key), 0))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	switch {
	case rows.Next():
		return rows.Value(), nil
	case rows.Err() != nil:
		return nil, rows.Err()
	}
	return nil, core.ErrNotFound
}

func (e *engine) Scan(ctx context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	if err := e.failed(); err != nil {
		return nil, err
	}
	start, limit := flatkey.Range(bucket, from, to)
	return e.read(ctx, start, limit, flatkey.PrefixLen(bucket))
}

func (e *engine) Traits() core.Traits { return core.Traits{WriteDelay: time.Second} }

func (e *engine) Close() error {
	e.stopRenewing()
	e.token.LockID = ""
	return errors.Join(e.apply(Change{}), e.disconnect())
}

func (e *engine) Destroy() error {
	e.stopRenewing()
	err := e.failed()
	if err == nil {
		err = e.destroy(context.Background())
	}
	return errors.Join(err, e.disconnect())
}
