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
	format.Part
	Version
	// OrEarlier is set when the key has this value in the oldest kept version, and older ones may have been dropped.
	OrEarlier bool `json:"orEarlier"`
}

// Blame says who last changed each key of each part of a document, or just the one key if it is not empty.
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
	entries := slices.DeleteFunc(parsed.PartEntries(), func(entry format.PartEntry) bool { return key != "" && entry.Key != key })
	if key != "" && len(entries) == 0 {
		_, err := core.Value(current, parsed, key)
		return nil, err
	}
	return c.traceBack(ctx, current, parsed, entries)
}

// traceBack parses one earlier text after another, and stops once every entry has differed.
func (c *Center) traceBack(ctx context.Context, current *core.Document, now *format.Document, entries []format.PartEntry) ([]KeyOrigin, error) {
	origins, unchanged := make([]KeyOrigin, len(entries)), make([]int, len(entries))
	for i, entry := range entries {
		origins[i], unchanged[i] = KeyOrigin{Key: entry.Key, Part: entry.Part, Version: Describe(current)}, i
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
			differing := map[format.PartEntry]bool{}
			for _, change := range format.DiffParts(parsed, now) {
				if change.Kind != format.Removed {
					differing[format.PartEntry{Part: change.Part, Key: change.Key}] = true
				}
			}
			unchanged = slices.DeleteFunc(unchanged, func(i int) bool {
				return differing[format.PartEntry{Part: entries[i].Part, Key: entries[i].Key}]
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
