package format

import (
	"errors"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// spliced is the text of d with the splices made.
func (d *Document) spliced(splices []syntax.Splice) string {
	return d.text[:len(d.text)-len(d.body)] + syntax.Apply(string(d.body), splices)
}

// verify makes the splices and parses the result, in which the key must have the
// given value, or be absent if that is nil, and nothing else may differ.
func (d *Document) verify(splices []syntax.Splice, target Target, value *string) (*Document, error) {
	key := target.Key
	refuse := func(reason string, args ...any) error {
		err := syntax.Errorf("the key %q cannot be changed alone: "+reason+"; edit the text instead",
			append([]any{key}, args...)...)
		if len(splices) > 0 {
			err.Line, err.Column = d.body.Line(splices[0].Start), d.body.Column(splices[0].Start)+1
		}
		return err
	}
	edited, err := Parse(d.format, d.spliced(splices))
	if invalid := (*Error)(nil); errors.As(err, &invalid) {
		return nil, refuse("the result would be invalid (%s)", invalid.Message)
	}
	if !slices.EqualFunc(d.partsBeside(target), edited.partsBeside(target), tree.Equal) ||
		edited.checkPart(target.Part) != nil {
		return nil, refuse("another part, or the condition of one, would change with it")
	}
	before, after := d.scope(target), edited.scope(target)
	for _, pair := range [][2]*flatView{{before, after}, {after, before}} {
		for _, leaf := range pair[0].leaves {
			// The parents of key may fill up or become empty.
			isParent := tree.IsUnder(key, leaf.Key) &&
				(!leaf.Node.IsScalar() || leaf.Node.Kind == tree.Null && pair[0] == before)
			other := pair[1].find(leaf.Key)
			if leaf.Key != key &&
				!isParent && (other == nil || !tree.Equal(leaf.Node, other)) {
				return nil, refuse("%q would change with it", leaf.Key)
			}
		}
	}
	if got, ok := after.get(key); value == nil && after.find(key) != nil || value != nil && (!ok || got != *value) {
		return nil, refuse("it takes a value from elsewhere in the document")
	}
	return edited, nil
}

// partsBeside lists the parts that an edit must leave as they are.
func (d *Document) partsBeside(target Target) []*tree.Node {
	var roots []*tree.Node
	for i, p := range d.parts {
		if !target.covers(i, p) {
			roots = append(roots, p.root)
		}
	}
	return roots
}

// setInPlace replaces an isolated scalar, and verifies that by parsing only the
// rest of its line. It returns nil if the whole text must be parsed, as one
// with warnings, refusals or Spring's settings must: the edit may move, cure or cause those.
func (d *Document) setInPlace(key string, next *tree.Node) *Document {
	if len(d.parts) > 1 || len(d.lint.warnings)+len(d.lint.refusals)+len(d.parts[0].settings) > 0 ||
		strings.HasPrefix(next.Text, cipherPrefix) {
		return nil
	}
	view, dialect := d.flat(), dialects[d.format]
	at := view.index[key]
	old := view.leaves[at].Node
	if !old.Isolated {
		return nil
	}
	start := old.Start
	if view.shifts != nil {
		start += view.shifts[at]
	}
	end := start + old.End - old.Start
	literal := dialect.Respell(old, next)
	probe, err := dialect.Parse(dialect.Probe + literal + string(d.body[end:d.body.LineEnd(end)]))
	if err != nil || len(probe.Roots) != 1 || len(probe.Roots[0].Children) != 1 {
		return nil
	}
	read := probe.Roots[0].Children[0]
	if !read.Isolated || read.Value() != next.Text || read.Kind != next.Kind ||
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

	edited := &Document{format: d.format, spare: spare, newSyntax: d.newSyntax, tagged: d.tagged}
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
