// Package cache keeps what was computed from the latest version of a document or a view. Start with [New].
package cache

import (
	"strings"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/keelson-config/keelson/core"
)

// Cache keeps one value for each key, made from the latest version that was asked for, such as a view's bytes in
// one protocol. Each version is built once, however many goroutines ask for it at the same time.
type Cache[V any] struct {
	entries *otter.Cache[Key, *cached[V]]
	weigh   func(V) int
}

// Key names an entry: the document or view, the form that it is rendered in, and the part of it.
// All caches share this key type, because each further one adds half a megabyte of generic code to the program.
type Key struct{ Subject, Form, Part string }

// DocumentKey returns the key of something that is made from a document.
// A rollout's candidate has the same version as the stable text, so it needs a different key.
func DocumentKey(doc *core.Document, form, part string) Key {
	if doc.Candidate != 0 {
		return Key{doc.ID.String() + " candidate", form, part}
	}
	return Key{doc.ID.String(), form, part}
}

type cached[V any] struct {
	version uint64
	// pending is set until the value has been made.
	pending func() (V, error)
	value   V
	weight  int
}

func (e *cached[V]) result() (V, error) {
	if e.pending != nil {
		return e.pending()
	}
	return e.value, nil
}

// entryWeight estimates the bytes of bookkeeping for one entry.
const entryWeight = 256

// New returns a Cache whose entries, as weigh counts them, add up to at most capacity.
func New[V any](capacity uint64, weigh func(V) int) *Cache[V] {
	return &Cache[V]{weigh: weigh, entries: otter.Must(&otter.Options[Key, *cached[V]]{
		MaximumWeight: capacity,
		Weigher:       func(_ Key, entry *cached[V]) uint32 { return uint32(entry.weight + entryWeight) },
	})}
}

// Get returns the cached value for that version, or calls build to make it. An error is not cached.
func (c *Cache[V]) Get(key Key, version uint64, build func() (V, error)) (V, error) {
	if entry, found := c.entries.GetIfPresent(key); found && entry.version == version {
		return entry.result()
	}
	fresh := &cached[V]{version: version, pending: sync.OnceValues(build)}
	// The key's strings may be slices of a long request. Copy them, so that the request can be freed.
	key.Subject, key.Part = strings.Clone(key.Subject), strings.Clone(key.Part)
	entry, _ := c.entries.Compute(key, func(old *cached[V], found bool) (*cached[V], otter.ComputeOp) {
		if found && old.version >= version {
			return old, otter.CancelOp
		}
		return fresh, otter.WriteOp
	})
	if entry.version != version {
		return build() // this caller is behind, and must not evict the newer version
	}
	value, err := entry.result()
	if entry == fresh {
		c.entries.Compute(key, func(old *cached[V], _ bool) (*cached[V], otter.ComputeOp) {
			switch {
			case old != fresh:
				return old, otter.CancelOp
			case err != nil:
				return nil, otter.InvalidateOp
			}
			return &cached[V]{version, nil, value, len(key.Subject) + len(key.Part) + c.weigh(value)}, otter.WriteOp
		})
	}
	return value, err
}
