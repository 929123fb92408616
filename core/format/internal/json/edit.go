package json

import (
	"cmp"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

const defaultUnit = "  "

func newWriter(unit string) *syntax.Writer {
	key := func(name string) string { return syntax.Quote(name) + ": " }
	return &syntax.Writer{Key: key, Scalar: syntax.Literal, Unit: unit}
}

func render(root *tree.Node) string {
	w := newWriter(defaultUnit)
	w.Value(root, "")
	w.WriteByte('\n')
	return w.String()
}

// Compact writes a tree with no space between its tokens.
func Compact(root *tree.Node) string {
	w := syntax.Writer{
		Key: func(name string) string { return syntax.Quote(name) + ":" }, Scalar: syntax.Literal, Tight: true,
	}
	w.Value(root, "")
	return w.String()
}

type editor struct{ syntax.Text }

func (e editor) Replace(at *tree.Place, value *tree.Node) ([]syntax.Splice, error) {
	w := newWriter(e.unit(at.Parent.Node))
	w.Value(value, e.Indent(at.Node.Head))
	return syntax.Put(at.Node.Start, at.Node.End, e.Lines(w.String())), nil
}

func (e editor) Insert(into *tree.Place, child *tree.Node) ([]syntax.Splice, error) {
	n := into.Node
	switch {
	case len(n.Children) > 0:
		w := newWriter(e.unit(n))
		w.Entry(n.Kind, child, "")
		return e.brackets(n).Append(w.String()), nil
	case e.hasComments(n):
		w := newWriter("")
		w.Entry(n.Kind, child, "")
		return e.brackets(n).Append(w.String()), nil
	case into.Parent != nil:
		return e.Replace(into, n.Plus(child))
	}
	text := strings.TrimSuffix(render(n.Plus(child)), "\n")
	if n.Style == tree.Unwritten {
		return e.AddAt(len(e.Text), text), nil
	}
	return syntax.Put(n.Start, n.End, e.Lines(text)), nil
}

func (e editor) Remove(at *tree.Place) ([]syntax.Splice, error) {
	parent := at.Parent.Node
	if len(parent.Children) == 1 && !e.hasComments(parent) {
		return syntax.Put(parent.Start+1, parent.End-1, ""), nil
	}
	return e.brackets(parent).Remove(at.Node.Head), nil
}

func (e editor) brackets(n *tree.Node) syntax.Brackets {
	return syntax.Brackets{
		Text: e.Text, Span: syntax.Span{Start: n.Start, End: n.End}, Entries: syntax.Spans(n), Skip: e.skip,
	}
}

func (e editor) skip(at int) int {
	p := parser{Text: e.Text, at: at}
	p.skip()
	return p.at
}

// hasComments reports whether a comment stands between the brackets of n, outside its entries.
func (e editor) hasComments(n *tree.Node) bool {
	from := n.Start
	for _, child := range n.Children {
		if strings.Contains(string(e.Text[from:child.Head]), "/") {
			return true
		}
		from = child.End
	}
	return strings.Contains(string(e.Text[from:n.End]), "/")
}

// unit is how far the entries of n are indented, or nothing if they share a line.
func (e editor) unit(n *tree.Node) string {
	last := n.Children[len(n.Children)-1].Head
	if !e.StartsLine(last) {
		return ""
	}
	return cmp.Or(strings.TrimPrefix(e.Indent(last), e.Indent(n.Start)), defaultUnit)
}
