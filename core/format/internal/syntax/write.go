package syntax

import (
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Writer writes trees in brackets, as JSON, HOCON and TOML do.
type Writer struct {
	strings.Builder

	Key    func(name string) string // a name, with what parts it from its value
	Scalar func(n *tree.Node) string
	Unit   string // one level of indentation; if empty, all stays on one line
	Tight  bool   // no space after a comma
}

// Value writes n, from a line that has the given indentation.
func (w *Writer) Value(n *tree.Node, indent string) {
	if n.IsScalar() {
		w.WriteString(w.Scalar(n))
		return
	}
	brackets, inner := "[]", indent+w.Unit
	if n.Kind == tree.Map {
		brackets = "{}"
	}
	w.WriteByte(brackets[0])
	for i, child := range n.Children {
		if i > 0 {
			w.WriteByte(',')
		}
		if w.Unit != "" {
			w.WriteByte('\n')
			w.WriteString(inner)
		} else if i > 0 && !w.Tight {
			w.WriteByte(' ')
		}
		w.Entry(n.Kind, child, inner)
	}
	if w.Unit != "" && len(n.Children) > 0 {
		w.WriteByte('\n')
		w.WriteString(indent)
	}
	w.WriteByte(brackets[1])
}

// Entry writes a child of a list or a map.
func (w *Writer) Entry(parent tree.Kind, child *tree.Node, indent string) {
	if parent == tree.Map {
		w.WriteString(w.Key(child.Name))
	}
	w.Value(child, indent)
}

// Literal writes a scalar as JSON does.
func Literal(n *tree.Node) string {
	switch n.Kind {
	case tree.String:
		return Quote(n.Text)
	case tree.Null:
		return "null"
	default:
		return n.Value()
	}
}

// IsBare reports whether name is of ASCII letters, digits, - and _ alone.
func IsBare(name string) bool {
	for i := range len(name) {
		if c := name[i]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && c != '-' && c != '_' {
			return false
		}
	}
	return name != ""
}

// Dotted descends through maps of one member. It returns the names on the way,
// each written by quote and joined by dots, and the value at the end.
func Dotted(n *tree.Node, quote func(name string) string) (string, *tree.Node) {
	key := quote(n.Name)
	for n.Kind == tree.Map && len(n.Children) == 1 {
		n = n.Children[0]
		key += "." + quote(n.Name)
	}
	return key, n
}

// PathTo joins the names of the members that lead from the ancestor from, or
// the root if that is nil, down to p. Each is written by quote and ends in a dot.
func PathTo(p *tree.Place, from *tree.Node, quote func(name string) string) string {
	path := ""
	for ; p.Parent != nil && p.Node != from; p = p.Parent {
		if p.Parent.Node.Kind == tree.Map {
			path = quote(p.Node.Name) + "." + path
		}
	}
	return path
}
