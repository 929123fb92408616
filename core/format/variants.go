package format

import "iter"

// For returns the document without the YAML parts that do not count for the given profiles.
// The result is for reading, with TreeFor and Line.
func (d *Document) For(profiles []string) *Document {
	return d.keeping(asking(profiles))
}

// Variants yields what For does for no profile at all, and then that with each of the waiting parts in turn.
func (d *Document) Variants() iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		if !yield(d.keeping(always)) {
			return
		}
		for _, waiting := range d.parts {
			if !always(waiting) && !yield(d.keeping(func(p part) bool { return always(p) || p.root == waiting.root })) {
				return
			}
		}
	}
}

// keeping makes the parts that it keeps count for any profiles.
func (d *Document) keeping(counts func(part) bool) *Document {
	if len(d.conditionalRoots()) == 0 {
		return d
	}
	kept := &Document{format: d.format, text: d.text, body: d.body}
	for _, p := range d.parts {
		if !counts(p) {
			continue
		}
		if !always(p) {
			p.when = func([]string) bool { return true }
		}
		kept.parts = append(kept.parts, p)
	}
	return kept
}
