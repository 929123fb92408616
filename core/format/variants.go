package format

import (
	"iter"
	"slices"

	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// For returns the document without the parts that do not count for the given profiles.
// The result is for reading, with Tree and Line.
func (d *Document) For(profiles []string) *Document {
	if !d.hasParts() {
		return d
	}
	counts := asking(profiles)
	return d.madeOf(slices.DeleteFunc(slices.Clone(d.parts), func(p part) bool { return !counts(p) }))
}

// Variants yields readings of the document that between them show every value of every part.
// The first has the parts without a condition. Each further one lays over those a part that
// has a condition, or whose values a later part hides.
func (d *Document) Variants() iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		if !d.hasParts() {
			yield(d)
			return
		}
		base := slices.DeleteFunc(slices.Clone(d.parts), func(p part) bool { return !always(p) })
		if !yield(d.madeOf(base)) {
			return
		}
		for i, p := range d.parts {
			if (!always(p) || d.hidesSome(d.flatParts()[i])) && !yield(d.madeOf(append(slices.Clip(base), p))) {
				return
			}
		}
	}
}

// hidesSome reports whether the merged parts lack a value of one part.
func (d *Document) hidesSome(own *flatView) bool {
	return slices.ContainsFunc(own.leaves, func(leaf tree.Leaf) bool {
		standing := d.flat().find(leaf.Key)
		return leaf.Node.IsScalar() && leaf.Node.Kind != Null && (standing == nil || !tree.Equal(standing, leaf.Node))
	})
}

// madeOf returns a document in which the given parts count for any profiles.
func (d *Document) madeOf(parts []part) *Document {
	made := &Document{format: d.format, text: d.text, body: d.body, tagged: d.tagged, parts: slices.Clone(parts)}
	for i := range made.parts {
		made.parts[i].forced = true
	}
	return made
}
