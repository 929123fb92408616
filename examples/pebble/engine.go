package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/cockroachdb/pebble/v2"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/options"
)

// engine keeps all buckets in one Pebble database.
type engine struct {
	db  *pebble.DB
	dir string
}

func open(_ context.Context, config core.EngineConfig) (core.Engine, error) {
	if err := options.Parse("pebble", config.Options, nil); err != nil {
		return nil, err
	}
	db, err := pebble.Open(config.Dir, &pebble.Options{})
	if pebble.IsCorruptionError(err) {
		// This code tells the node to erase the folder and rebuild it from Raft.
		return nil, core.Errorf(core.ErrCorrupt, "pebble in %s: %v", config.Dir, err)
	}
	if errors.Is(err, syscall.EAGAIN) {
		return nil, core.Errorf(core.ErrUnavailable, "the folder %s is in use by another process", config.Dir)
	}
	if err != nil {
		return nil, err
	}
	return &engine{db: db, dir: config.Dir}, nil
}

// stored puts a NUL between bucket and key. No bucket's name holds one.
func stored(bucket string, key []byte) []byte { return slices.Concat([]byte(bucket+"\x00"), key) }

func (e *engine) Get(_ context.Context, bucket string, key []byte) ([]byte, error) {
	value, borrowed, err := e.db.Get(stored(bucket, key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, core.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	defer borrowed.Close()
	return bytes.Clone(value), nil
}

// Scan needs no snapshot: a Pebble iterator sees the moment it was made.
func (e *engine) Scan(ctx context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	bounds := &pebble.IterOptions{LowerBound: stored(bucket, from), UpperBound: []byte(bucket + "\x01")}
	if len(to) > 0 {
		bounds.UpperBound = stored(bucket, []byte(max(string(from), string(to))))
	}
	native, err := e.db.NewIterWithContext(ctx, bounds)
	if err != nil {
		return nil, err
	}
	return &iterator{Iterator: native, prefixLen: len(stored(bucket, nil))}, nil
}

func (e *engine) Write(_ context.Context, batch []core.Mutation) (err error) {
	native := e.db.NewBatch()
	defer native.Close()
	for _, mutation := range batch {
		if key := stored(mutation.Bucket, mutation.Key); mutation.Delete {
			err = native.Delete(key, nil)
		} else {
			err = native.Set(key, mutation.Value, nil)
		}
		if err != nil {
			return err
		}
	}
	return native.Commit(pebble.NoSync)
}

// Sync writes an empty record to the log, and waits for it and all before it.
func (e *engine) Sync(context.Context) error { return e.db.LogData(nil, pebble.Sync) }

func (e *engine) Traits() core.Traits { return core.Traits{} }

func (e *engine) Close() error { return e.db.Close() }

func (e *engine) Destroy() error { return errors.Join(e.Close(), os.RemoveAll(e.dir)) }

type iterator struct {
	*pebble.Iterator
	prefixLen int
	started   bool
}

func (i *iterator) Next() bool {
	if !i.started {
		i.started = true
		return i.First()
	}
	return i.Iterator.Next()
}

func (i *iterator) Key() []byte { return i.Iterator.Key()[i.prefixLen:] }

func (i *iterator) Err() error { return i.Error() }
