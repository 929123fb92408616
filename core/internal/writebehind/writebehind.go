// Package writebehind lets a storage engine lag behind its writer. A Queue accepts batches at once, and passes
// them on in the background as fewer, larger ones.
package writebehind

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
	// fullBatch is the size in bytes at which waiting rows are written without further delay.
	// At twice that size, Add waits for the engine, which bounds memory.
	fullBatch = 4 << 20
	// rowOverhead estimates the memory that a waiting row takes beside its key and value.
	rowOverhead = 128
	// pausePerRow sets the pause after a batch: the more rows it had, the longer the next one gathers.
	pausePerRow = time.Millisecond
)

// Mutation is satisfied by core.Mutation. This package cannot name that type, because core imports it.
type Mutation interface{ ~mutation }

type mutation = struct {
	Bucket string
	Key    []byte
	Value  []byte
	Delete bool
}

// Queue joins batches, and writes them in the background with each key once and in key order.
//
// Batches are only ever joined, never split, so the engine always holds the state after some call to Add.
// Once a write has failed, nothing more is written, and every later call returns that failure.
type Queue[M Mutation] struct {
	write   func(context.Context, []M) error
	cancel  context.CancelFunc
	stopped sync.WaitGroup
	// waiting tells the background writer that there are rows, and urgent cuts its pause short.
	waiting, urgent chan struct{}

	mu sync.Mutex
	// next gathers rows while the engine writes inFlight. Either may be nil.
	next, inFlight *joinedBatch[M]
	// lastRows is the length of the last batch, as a guess at that of the next.
	lastRows int
	failure  error
}

type joinedBatch[M Mutation] struct {
	rows map[rowName]M
	size int
	// done is closed once the engine has answered.
	done chan struct{}
}

type rowName struct{ bucket, key string }

// New starts a queue that passes its batches to write. A batch that arrives alone is written at once.
// The busier the queue gets, the longer it gathers rows, up to maxDelay.
func New[M Mutation](write func(context.Context, []M) error, maxDelay time.Duration) *Queue[M] {
	ctx, cancel := context.WithCancel(context.Background())
	q := &Queue[M]{write: write, cancel: cancel, waiting: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
	q.stopped.Go(func() { q.run(ctx, maxDelay) })
	return q
}

func (q *Queue[M]) run(ctx context.Context, maxDelay time.Duration) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-q.waiting:
		}
		rows := q.writeNext(ctx)
		select {
		case <-ctx.Done():
		case <-q.urgent:
		case <-time.After(min(maxDelay, time.Duration(rows)*pausePerRow)):
		}
	}
}

func (q *Queue[M]) writeNext(ctx context.Context) (rows int) {
	q.mu.Lock()
	joined, err := q.next, q.failure
	q.next, q.inFlight, q.lastRows = nil, joined, 0
	if joined != nil {
		q.lastRows = len(joined.rows)
	}
	q.mu.Unlock()
	if joined == nil {
		return 0
	}
	defer close(joined.done)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		batch := slices.AppendSeq(make([]M, 0, len(joined.rows)), maps.Values(joined.rows))
		slices.SortFunc(batch, byBucketAndKey)
		err = q.write(ctx, batch)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inFlight, q.failure = nil, err
	return len(joined.rows)
}

func byBucketAndKey[M Mutation](first, second M) int {
	a, b := mutation(first), mutation(second)
	if a.Bucket != b.Bucket {
		return strings.Compare(a.Bucket, b.Bucket)
	}
	return bytes.Compare(a.Key, b.Key)
}

// Add queues a batch, and keeps its keys and values without copying them.
// It waits for the engine only if too much is queued already.
func (q *Queue[M]) Add(ctx context.Context, batch []M) error {
	size, err := q.join(batch)
	wake.Up(q.waiting)
	switch {
	case size >= 2*fullBatch:
		return q.Flush(ctx)
	case size >= fullBatch:
		wake.Up(q.urgent)
	}
	return err
}

func (q *Queue[M]) join(batch []M) (size int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.failure != nil {
		return 0, q.failure
	}
	if q.next == nil {
		q.next = &joinedBatch[M]{rows: make(map[rowName]M, max(len(batch), q.lastRows)), done: make(chan struct{})}
	}
	for _, added := range batch {
		row := mutation(added)
		name := rowName{row.Bucket, string(row.Key)}
		if replaced, again := q.next.rows[name]; again {
			q.next.size -= sizeOf(mutation(replaced))
		}
		q.next.rows[name] = added
		q.next.size += sizeOf(row)
	}
	return q.next.size, nil
}

func sizeOf(row mutation) int { return len(row.Key) + len(row.Value) + rowOverhead }

// Flush returns once the engine has every row added before the call.
func (q *Queue[M]) Flush(ctx context.Context) error {
	q.mu.Lock()
	last := q.inFlight
	if q.next != nil {
		last = q.next
		wake.Up(q.urgent)
	}
	q.mu.Unlock()
	if last != nil {
		select {
		case <-last.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.failure
}

// Unwritten returns the latest change to a key, if the engine may not have it yet. It never waits for the engine.
func (q *Queue[M]) Unwritten(bucket string, key []byte) (row M, found bool, err error) {
	name := rowName{bucket, string(key)}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, joined := range []*joinedBatch[M]{q.next, q.inFlight} {
		if joined != nil && !found {
			row, found = joined.rows[name]
		}
	}
	return row, found, q.failure
}

// Stop interrupts a write that is under way, and waits for it to return. Rows that are still queued are dropped.
func (q *Queue[M]) Stop() {
	q.cancel()
	q.stopped.Wait()
}
