package ristretto

import (
	"bytes"
	"context"
	"sync"

	"github.com/google/btree"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/internal/flatkey"
)

// entry ties a stored key to the number of its value.
type entry struct {
	key string
	id  uint64
}

// retiredValue has left the index. Scans that began before that write may still read it.
type retiredValue struct {
	id    uint64
	write uint64
}

type engine struct {
	capacity int64
	values   *values

	mu      sync.RWMutex
	index   *btree.BTreeG[entry]
	writes  uint64
	scans   map[*iterator]struct{}
	retired []retiredValue
}

func (e *engine) Get(_ context.Context, bucket string, key []byte) ([]byte, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	found, ok := e.index.Get(entry{key: string(flatkey.Join(bucket, key))})
	if !ok {
		return nil, core.ErrNotFound
	}
	value, err := e.values.load(found.id)
	return bytes.Clone(value), err
}

func (e *engine) Scan(_ context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	start, limit := flatkey.Range(bucket, from, to)
	e.mu.Lock()
	defer e.mu.Unlock()
	scan := &iterator{
		engine:    e,
		index:     e.index.Clone(),
		writes:    e.writes,
		start:     string(start),
		limit:     string(limit),
		prefixLen: flatkey.PrefixLen(bucket),
	}
	e.scans[scan] = struct{}{}
	return scan, nil
}

func (e *engine) Write(_ context.Context, batch []core.Mutation) error {
	id, err := e.values.store(batch)
	if err != nil {
		return err
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.writes++
	var key []byte
	for _, mutation := range batch {
		key = flatkey.Append(key[:0], mutation.Bucket, mutation.Key)
		var old entry
		var existed bool
		if mutation.Delete {
			old, existed = e.index.Delete(entry{key: string(key)})
		} else {
			old, existed = e.index.ReplaceOrInsert(entry{key: string(key), id: id})
			id++
		}
		if existed {
			e.retired = append(e.retired, retiredValue{id: old.id, write: e.writes})
		}
	}
	e.freeRetired()
	return nil
}

// freeRetired drops the values that no open scan can reach. The caller holds mu.
func (e *engine) freeRetired() {
	seenByAll := e.writes
	for scan := range e.scans {
		seenByAll = min(seenByAll, scan.writes)
	}
	for len(e.retired) > 0 && e.retired[0].write <= seenByAll {
		e.values.cache.Del(e.retired[0].id)
		e.retired = e.retired[1:]
	}
}

func (e *engine) Sync(context.Context) error { return nil }

func (e *engine) Traits() core.Traits { return core.Traits{Volatile: true, Capacity: e.capacity} }

func (e *engine) Close() error {
	e.values.cache.Close()
	return nil
}

func (e *engine) Destroy() error { return e.Close() }
