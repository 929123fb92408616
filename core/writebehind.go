package core

import (
	"context"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core/internal/writebehind"
)

// closeTimeout is how long Close waits for an engine to take the last rows. Whatever it misses is still in the log.
const closeTimeout = 5 * time.Second

// writeBehindEngine sends an engine's writes through a queue, and makes reads see the queued rows.
// Unlike a plain Engine, it keeps the slices that Write is given.
type writeBehindEngine struct {
	Engine
	queue *writebehind.Queue[Mutation]
}

func newWriteBehindEngine(engine Engine, maxDelay time.Duration) *writeBehindEngine {
	return &writeBehindEngine{Engine: engine, queue: writebehind.New(engine.Write, maxDelay)}
}

func (w *writeBehindEngine) Write(ctx context.Context, batch []Mutation) error {
	return w.queue.Add(ctx, batch)
}

// Get does not flush the queue, so that reading history or probing the engine does not slow a busy store.
func (w *writeBehindEngine) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	row, found, err := w.queue.Unwritten(bucket, key)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return w.Engine.Get(ctx, bucket, key)
	case row.Delete:
		return nil, ErrNotFound
	}
	return slices.Clone(row.Value), nil
}

func (w *writeBehindEngine) Scan(ctx context.Context, bucket string, from, to []byte) (Iterator, error) {
	if err := w.queue.Flush(ctx); err != nil {
		return nil, err
	}
	return w.Engine.Scan(ctx, bucket, from, to)
}

// Sync cannot overlap a background write, because the queue is empty and callers do not Write during a Sync.
func (w *writeBehindEngine) Sync(ctx context.Context) error {
	if err := w.queue.Flush(ctx); err != nil {
		return err
	}
	return w.Engine.Sync(ctx)
}

func (w *writeBehindEngine) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = w.queue.Flush(ctx) // an engine that is behind catches up when it is next opened
	w.queue.Stop()
	return w.Engine.Close()
}

func (w *writeBehindEngine) Destroy() error {
	w.queue.Stop()
	return w.Engine.Destroy()
}
