package format

import "slices"

// Line returns the line on which a flat key was last written, or 0 if it was not.
func (d *Document) Line(key string) (line int) {
	for _, p := range d.parts {
		for _, place := range spellings(p.root, key) {
			line = max(line, d.body.Line(place.Node.Head))
		}
	}
	return line
}

// Heeds reports whether one of the asked-for profiles decides if some part of the document counts.
func (d *Document) Heeds(profile string, asked []string) bool {
	others := slices.DeleteFunc(slices.Clone(asked), func(name string) bool { return name == profile })
	return slices.ContainsFunc(d.parts, func(p part) bool { return p.when != nil && p.when(asked) != p.when(others) })
}
