package center

import (
	"strconv"
	"strings"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/keelson-config/keelson/core"
)

// Cache keeps what was made from the latest version of something, such as a view's
// bytes in one protocol. Each version is made once, however many ask for it together.
type Cache[V any] struct {
	entries *otter.Cache[CacheKey, *cached[V]]
	weigh   func(V) int
}

// CacheKey names an entry: what it shows, in which form, and which part.
// All caches share this shape of key, because each shape adds half a megabyte to the program.
type CacheKey struct{ Subject, Form, Part string }

// DocumentKey names something made from a document. A candidate shares its version with the stable text, and so not its key.
func DocumentKey(doc *core.Document, form, part string) CacheKey {
	if doc.Candidate != 0 {
		return CacheKey{doc.ID.String() + " candidate", form, part}
	}
	return CacheKey{doc.ID.String(), form, part}
}

// Key names something made from a view.
func (view *View) Key(form, part string) CacheKey {
	subject := view.Name
	if view.BlanksDelete {
		subject += " blanks"
	}
	for _, id := range view.Candidates {
		subject += " " + strconv.FormatUint(id, 10)
	}
	return CacheKey{subject, form, part}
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

// entryWeight stands for the bookkeeping of one entry.
const entryWeight = 256

// NewCache returns a Cache whose entries, as weigh counts them, add up to at most capacity.
func NewCache[V any](capacity uint64, weigh func(V) int) *Cache[V] {
	return &Cache[V]{weigh: weigh, entries: otter.Must(&otter.Options[CacheKey, *cached[V]]{
		MaximumWeight: capacity,
		Weigher:       func(_ CacheKey, entry *cached[V]) uint32 { return uint32(entry.weight + entryWeight) },
	})}
}

// Get returns what build makes of that version. A failure is not kept.
func (c *Cache[V]) Get(key CacheKey, version uint64, build func() (V, error)) (V, error) {
	if entry, found := c.entries.GetIfPresent(key); found && entry.version == version {
		return entry.result()
	}
	fresh := &cached[V]{version: version, pending: sync.OnceValues(build)}
	// The key may be made of parts of a long request, which it would keep in memory.
	key.Subject, key.Part = strings.Clone(key.Subject), strings.Clone(key.Part)
	entry, _ := c.entries.Compute(key, func(old *cached[V], found bool) (*cached[V], otter.ComputeOp) {
		if found && old.version >= version {
			return old, otter.CancelOp
		}
		return fresh, otter.WriteOp
	})
	if entry.version != version {
		return build() // the caller is already behind, and must not displace the newer version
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
