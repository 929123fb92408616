package format

import (
	"errors"
	"slices"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// spliced is the text of d with the splices made.
func (d *Document) spliced(splices []syntax.Splice) string {
	return d.text[:len(d.text)-len(d.body)] + syntax.Apply(string(d.body), splices)
}

// verify makes the splices and parses the result, in which key must have the
// given value, or be absent if that is nil, and nothing else may differ.
func (d *Document) verify(splices []syntax.Splice, key string, value *string) (*Document, error) {
	refuse := func(reason string, args ...any) error {
		err := syntax.Errorf("the key %q cannot be changed alone: "+reason+"; edit the text instead", append([]any{key}, args...)...)
		if len(splices) > 0 {
			err.Line, err.Column = d.body.Line(splices[0].Start), d.body.Column(splices[0].Start)+1
		}
		return err
	}
	edited, err := Parse(d.format, d.spliced(splices))
	if invalid := (*Error)(nil); errors.As(err, &invalid) {
		return nil, refuse("the result would be invalid (%s)", invalid.Message)
	}
	before, after := d.flat(), edited.flat()
	for _, pair := range [][2]*flatView{{before, after}, {after, before}} {
		for _, leaf := range pair[0].leaves {
			// The parents of key may fill up or become empty.
			isParent := tree.IsUnder(key, leaf.Key) && (!leaf.Node.IsScalar() || leaf.Node.Kind == tree.Null && pair[0] == before)
			if other := pair[1].find(leaf.Key); leaf.Key != key && !isParent && (other == nil || !tree.Equal(leaf.Node, other)) {
				return nil, refuse("%q would change with it", leaf.Key)
			}
		}
	}
	if !slices.EqualFunc(d.conditionalRoots(), edited.conditionalRoots(), tree.Equal) {
		return nil, refuse("a part that waits for a profile would change with it")
	}
	if got, ok := edited.Get(key); value == nil && after.find(key) != nil || value != nil && (!ok || got != *value) {
		return nil, refuse("it takes a value from elsewhere in the document")
	}
	return edited, nil
}

func (d *Document) conditionalRoots() []*tree.Node {
	var roots []*tree.Node
	for _, p := range d.parts {
		if p.when != nil {
			roots = append(roots, p.root)
		}
	}
	return roots
}

// setInPlace replaces an isolated scalar, and verifies that by parsing only the
// rest of its line. It returns nil if the whole text must be parsed, as one
// with warnings must: the edit may move them or cure them.
func (d *Document) setInPlace(key, value string) *Document {
	view, dialect := d.flat(), dialects[d.format]
	at := view.index[key]
	old := view.leaves[at].Node
	if !old.Isolated || len(d.parts) > 1 || len(d.warnings) > 0 {
		return nil
	}
	start := old.Start
	if view.shifts != nil {
		start += view.shifts[at]
	}
	end := start + old.End - old.Start
	next := tree.Successor(old, value)
	literal := dialect.Respell(old, next)
	roots, _, err := dialect.Parse(dialect.Probe + literal + string(d.body[end:d.body.LineEnd(end)]))
	if err != nil || len(roots) != 1 || len(roots[0].Children) != 1 {
		return nil
	}
	read := roots[0].Children[0]
	if !read.Isolated || read.Value() != value || read.Kind != next.Kind ||
		read.Start != len(dialect.Probe) || read.End != read.Start+len(literal) {
		return nil
	}
	growth := len(literal) - (end - start)
	spare := d.spare + tree.Budget(growth) - tree.Budget(0) - len(read.Text) + len(old.Text)
	if spare < 0 {
		return nil
	}
	read = read.Named(old.Name)
	read.Head, read.Start, read.End = old.Head, old.Start, old.Start+len(literal)

	edited := &Document{format: d.format, spare: spare}
	edited.text = d.spliced(syntax.Put(start, end, literal))
	edited.body = syntax.Text(edited.text[len(d.text)-len(d.body):])
	edited.parts = []part{{root: tree.Swap(d.parts[0].root, old, read)}}
	edited.flatOnce.Do(func() { edited.flatView = view.with(at, read, growth) })
	return edited
}

// with returns v with another node at one leaf, whose text grew by the given length.
func (v *flatView) with(at int, n *tree.Node, growth int) *flatView {
	next := &flatView{leaves: slices.Clone(v.leaves), index: v.index, shifts: make([]int, len(v.leaves))}
	next.leaves[at].Node = n
	copy(next.shifts, v.shifts)
	for i, leaf := range next.leaves {
		if leaf.Node.Start > n.Start {
			next.shifts[i] += growth
		}
	}
	return next
}
