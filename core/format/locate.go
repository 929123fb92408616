package format

// Line returns the line on which a flat key was last written, or 0 if it was not.
func (d *Document) Line(key string) (line int) {
	for _, p := range d.parts {
		for _, place := range spellings(p.root, key) {
			line = max(line, d.body.Line(place.Node.Head))
		}
	}
	return line
}
