package core

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keelson-config/keelson/internal/wake"
)

const (
	// behindBatch is the size at which waiting rows are written without further delay.
	// At twice as much, Write waits for the engine.
	behindBatch = 4 << 20
	// rowCost stands for what a waiting row takes beside its key and value.
	rowCost = 128
	// pausePerRow of the last batch is how long the next one gathers.
	pausePerRow = time.Millisecond
	// lastWriteTime is how long Close waits for an engine. The log has whatever it misses.
	lastWriteTime = 5 * time.Second
)

// writeBehind hands an engine fewer, larger batches, in the background, with each key once and in order.
// Batches are only ever joined, never split, so the engine always holds the state after some Write.
// A failure is reported by every later call. It keeps the slices that it is given.
type writeBehind struct {
	Engine
	stop    context.CancelFunc
	stopped sync.WaitGroup
	// waiting and urgent wake the background writer.
	waiting, urgent chan struct{}

	mu sync.Mutex
	// next gathers rows, while the engine takes leaving. Either may be nil.
	next, leaving *joinedBatch
	lastRows      int
	failure       error
}

type joinedBatch struct {
	rows map[rowName]Mutation
	size int
	// done is closed once the engine has answered.
	done chan struct{}
}

type rowName struct{ bucket, key string }

// newWriteBehind writes a lone batch at once. The busier it gets, the longer it gathers, up to delay.
func newWriteBehind(engine Engine, delay time.Duration) *writeBehind {
	ctx, stop := context.WithCancel(context.Background())
	w := &writeBehind{Engine: engine, stop: stop, waiting: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
	w.stopped.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-w.waiting:
			}
			rows := w.writeNext(ctx)
			select {
			case <-ctx.Done():
			case <-w.urgent:
			case <-time.After(min(delay, time.Duration(rows)*pausePerRow)):
			}
		}
	})
	return w
}

func (w *writeBehind) writeNext(ctx context.Context) (rows int) {
	w.mu.Lock()
	joined, err := w.next, w.failure
	w.next, w.leaving, w.lastRows = nil, joined, 0
	if joined != nil {
		w.lastRows = len(joined.rows)
	}
	w.mu.Unlock()
	if joined == nil {
		return 0
	}
	defer close(joined.done)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		batch := slices.AppendSeq(make([]Mutation, 0, len(joined.rows)), maps.Values(joined.rows))
		slices.SortFunc(batch, byBucketAndKey)
		err = w.Engine.Write(ctx, batch)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leaving, w.failure = nil, err
	return len(joined.rows)
}

func byBucketAndKey(a, b Mutation) int {
	if a.Bucket != b.Bucket {
		return strings.Compare(a.Bucket, b.Bucket)
	}
	return bytes.Compare(a.Key, b.Key)
}

func (w *writeBehind) Write(ctx context.Context, batch []Mutation) error {
	size, err := w.join(batch)
	switch wake.Up(w.waiting); {
	case size >= 2*behindBatch:
		return w.drain(ctx)
	case size >= behindBatch:
		wake.Up(w.urgent)
	}
	return err
}

func (w *writeBehind) join(batch []Mutation) (size int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure != nil {
		return 0, w.failure
	}
	if w.next == nil {
		w.next = &joinedBatch{rows: make(map[rowName]Mutation, max(len(batch), w.lastRows)), done: make(chan struct{})}
	}
	for _, row := range batch {
		name := rowName{row.Bucket, string(row.Key)}
		if replaced, again := w.next.rows[name]; again {
			w.next.size -= len(replaced.Key) + len(replaced.Value) + rowCost
		}
		w.next.rows[name] = row
		w.next.size += len(row.Key) + len(row.Value) + rowCost
	}
	return w.next.size, nil
}

// drain returns once the engine has every row given before the call.
func (w *writeBehind) drain(ctx context.Context) error {
	w.mu.Lock()
	last := w.leaving
	if w.next != nil {
		last = w.next
		wake.Up(w.urgent)
	}
	w.mu.Unlock()
	if last != nil {
		select {
		case <-last.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

// Get does not wait for a write, so neither history nor a probe holds up a busy store.
func (w *writeBehind) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	row, found, err := w.unwritten(rowName{bucket, string(key)})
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

func (w *writeBehind) unwritten(name rowName) (row Mutation, found bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, joined := range []*joinedBatch{w.next, w.leaving} {
		if joined != nil && !found {
			row, found = joined.rows[name]
		}
	}
	return row, found, w.failure
}

func (w *writeBehind) Scan(ctx context.Context, bucket string, from, to []byte) (Iterator, error) {
	if err := w.drain(ctx); err != nil {
		return nil, err
	}
	return w.Engine.Scan(ctx, bucket, from, to)
}

// Sync never meets a write in the engine, since Write is not called meanwhile.
func (w *writeBehind) Sync(ctx context.Context) error {
	if err := w.drain(ctx); err != nil {
		return err
	}
	return w.Engine.Sync(ctx)
}

func (w *writeBehind) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), lastWriteTime)
	defer cancel()
	_ = w.drain(ctx) // an engine that is behind catches up when it is next opened
	w.stop()
	w.stopped.Wait()
	return w.Engine.Close()
}

func (w *writeBehind) Destroy() error {
	w.stop()
	w.stopped.Wait()
	return w.Engine.Destroy()
}
