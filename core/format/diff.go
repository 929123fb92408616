package format

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// UnifiedDiff compares the lines of two texts, in time that does not grow with the number of changes.
// It is empty if they are the same.
func UnifiedDiff(oldName, newName, old, text string) string {
	// The first line repeats the names.
	_, hunks, _ := bytes.Cut(diff.Diff(oldName, []byte(old), newName, []byte(text)), []byte("\n"))
	return string(hunks)
}

// ContentDiff is UnifiedDiff for texts in the given formats. Of binary content it tells only the sizes.
func ContentDiff(oldName, newName string, oldFormat, newFormat Format, old, text string) string {
	if oldFormat != Binary && newFormat != Binary || old == text {
		return UnifiedDiff(oldName, newName, old, text)
	}
	return fmt.Sprintf("Binary content differs: %s has %d bytes, and %s has %d\n",
		oldName, oldFormat.Size(old), newName, newFormat.Size(text))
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
	return diffViews(cmp.Or(before, &Document{}).flat(), cmp.Or(after, &Document{}).flat(), false)
}

func diffViews(before, after *flatView, withTags bool) (changes []Change) {
	for _, entry := range entriesOf(after.leaves) {
		if old, ok := before.get(entry.Key); !ok {
			changes = append(changes, Change{Added, entry.Key, "", entry.Value})
		} else if withTags && before.tags(entry.Key) != after.tags(entry.Key) {
			tagged := Change{Changed, entry.Key, before.tags(entry.Key) + old, after.tags(entry.Key) + entry.Value}
			changes = append(changes, tagged)
		} else if old != entry.Value {
			changes = append(changes, Change{Changed, entry.Key, old, entry.Value})
		}
	}
	for _, entry := range entriesOf(before.leaves) {
		if _, ok := after.get(entry.Key); !ok {
			changes = append(changes, Change{Removed, entry.Key, entry.Value, ""})
		}
	}
	return changes
}

// tags lists the YAML tags of a leaf and of what holds it, outermost first, each with a space after it.
func (v *flatView) tags(key string) (tags string) {
	leaf := v.leaves[v.index[key]]
	for place := (&tree.Place{Node: leaf.Node, Parent: leaf.Spelling}); place != nil; place = place.Parent {
		if place.Node.Tag != "" {
			tags = place.Node.Tag + " " + tags
		}
	}
	return tags
}
