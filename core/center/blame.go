package center

import (
	"context"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/keylookup"
)

// KeyOrigin is the version that gave a key its current value.
type KeyOrigin struct {
	Key string `json:"key"`
	format.Part
	Version
	// OrEarlier is set if the key has this value in the oldest kept version, and older ones may have been dropped.
	OrEarlier bool `json:"orEarlier"`
}

// Blame says who last changed each key of each part of a document, or just the one key if it is not empty.
func (h *History) Blame(ctx context.Context, caller *access.Caller, id core.DocID, key string) ([]KeyOrigin, error) {
	if err := h.store.RequireHistory(caller, id); err != nil {
		return nil, err
	}
	current, err := h.document(ctx, caller, Ref{ID: id})
	if err != nil {
		return nil, err
	}
	parsed, err := h.store.Views.Parse(current)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(parsed.PartEntries(), func(entry format.PartEntry) bool {
		return key != "" && entry.Key != key
	})
	if key != "" && len(entries) == 0 {
		_, err := keylookup.Value(current, parsed, key)
		return nil, err
	}
	return h.traceBack(ctx, current, parsed, entries)
}

// traceBack walks back through history until it has found, for every entry, a version in which that differs.
func (h *History) traceBack(
	ctx context.Context, current *core.Document, now *format.Document, entries []format.PartEntry,
) ([]KeyOrigin, error) {
	origins, unchanged := make([]KeyOrigin, len(entries)), make([]int, len(entries))
	for i, entry := range entries {
		origins[i], unchanged[i] = KeyOrigin{Key: entry.Key, Part: entry.Part, Version: Describe(current)}, i
	}
	kept, later := 0, current
	for doc, err := range h.store.History(ctx, current.ID) {
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		kept++
		if doc.Version >= current.Version {
			continue
		}
		if !callerstore.SameContent(doc, later) {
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
		origins[i].OrEarlier = kept >= h.store.Limits().History
	}
	return origins, nil
}
