package format

import (
	"bytes"

	"github.com/rogpeppe/go-internal/diff"
)

// UnifiedDiff compares the lines of two texts, in time that does not grow with the number of changes. It is empty if they are the same.
func UnifiedDiff(oldName, newName, old, text string) string {
	// The first line repeats the names.
	_, hunks, _ := bytes.Cut(diff.Diff(oldName, []byte(old), newName, []byte(text)), []byte("\n"))
	return string(hunks)
}

// ChangeKind says what happened to a key.
type ChangeKind string

// The kinds of change.
const (
	Added   ChangeKind = "added"
	Changed ChangeKind = "changed"
	Removed ChangeKind = "removed"
)

// Change is a difference in one flat key. Old is empty if the key was added, and New if it was removed.
type Change struct {
	Kind          ChangeKind
	Key, Old, New string
}

// Diff compares the entries of two documents, which may differ in format; nil
// has none. Added and changed keys come in the order of after, and then the removed ones.
func Diff(before, after *Document) []Change {
	if before == nil {
		before = &Document{}
	}
	if after == nil {
		after = &Document{}
	}
	var changes []Change
	for _, entry := range after.Entries() {
		if old, ok := before.Get(entry.Key); !ok {
			changes = append(changes, Change{Added, entry.Key, "", entry.Value})
		} else if old != entry.Value {
			changes = append(changes, Change{Changed, entry.Key, old, entry.Value})
		}
	}
	for _, entry := range before.Entries() {
		if _, ok := after.Get(entry.Key); !ok {
			changes = append(changes, Change{Removed, entry.Key, entry.Value, ""})
		}
	}
	return changes
}
