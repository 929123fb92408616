package center

import (
	"cmp"
	"context"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
)

// KeyOrigin is the version that gave a key its current value.
type KeyOrigin struct {
	Key string `json:"key"`
	Version
	// OrEarlier is set when the key has this value in the oldest kept version, and older ones may have been dropped.
	OrEarlier bool `json:"orEarlier"`
}

// Blame says who last changed each key of a document, or just the one key if it is not empty.
func (c *Center) Blame(ctx context.Context, caller *access.Caller, id core.DocID, key string) ([]KeyOrigin, error) {
	if err := c.checkHistory(caller, id); err != nil {
		return nil, err
	}
	current, err := c.Document(ctx, caller, id, 0)
	if err != nil {
		return nil, err
	}
	parsed, err := c.Keys(current)
	if err != nil {
		return nil, err
	}
	entries := parsed.Entries()
	if key != "" {
		value, err := core.Value(current, parsed, key)
		if err != nil {
			return nil, err
		}
		entries = []format.Entry{{Key: key, Value: value}}
	}
	return c.traceBack(ctx, current, entries)
}

// traceBack parses one earlier text after another, and stops once every entry has differed.
func (c *Center) traceBack(ctx context.Context, current *core.Document, entries []format.Entry) ([]KeyOrigin, error) {
	origins, unchanged := make([]KeyOrigin, len(entries)), make([]int, len(entries))
	for i, entry := range entries {
		origins[i], unchanged[i] = KeyOrigin{Key: entry.Key, Version: Describe(current)}, i
	}
	kept, later := 0, current
	for doc, err := range c.store.History(ctx, current.ID) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if kept++; doc.Version >= current.Version {
			continue
		}
		if !sameContent(doc, later) {
			parsed, err := doc.Parse()
			if err != nil {
				return nil, err
			}
			unchanged = slices.DeleteFunc(unchanged, func(i int) bool {
				value, found := parsed.Get(entries[i].Key)
				return !found || value != entries[i].Value
			})
		}
		if len(unchanged) == 0 {
			break
		}
		version := Describe(doc)
		for _, i := range unchanged {
			origins[i].Version = version
		}
		later = doc
	}
	for _, i := range unchanged {
		origins[i].OrEarlier = kept >= c.store.Limits().History
	}
	return origins, nil
}
