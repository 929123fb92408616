// Package tree is the data model that every format shares: typed nodes, their
// flat keys, and the rules that merge them. It knows no syntax.
// Start with [Node]; [Flatten], [Overlay] and [Nest] are the steps of a merge.
package tree

import (
	"slices"
	"strings"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "list", "map"}[k]
}

// Style is the way in which a value was written.
type Style uint8

// The styles. A node that was not read from a text is Unwritten.
const (
	Unwritten    Style = iota
	Plain              // a scalar without quotes
	SingleQuoted       // 'text'
	DoubleQuoted       // "text"
	Block              // a value laid out in lines
	Bracketed          // a collection in [] or {}
)

// Node is a value. Nodes are shared, so none is changed once its parser returns.
type Node struct {
	Name     string  // its key in the parent map
	Text     string  // a scalar's text; a Number's is a JSON number
	Tag      string  // a YAML tag that only the application knows, such as !Ref
	Children []*Node // a map's members or a list's items, in order

	// Head is the offset of the key or list marker. Start and End bound the value.
	Head, Start, End int

	Kind  Kind
	Style Style

	// Alias marks a reference to a value written elsewhere, and Inherited a
	// member that its map takes from another map.
	Alias, Inherited bool

	// Blank marks a null that is written as nothing at all, as in "password:".
	Blank bool

	// Isolated marks a one-line scalar that no other value depends on, and
	// whose reading depends on nothing outside its own line.
	Isolated bool
}

// IsScalar reports whether n is neither a list nor a map.
func (n *Node) IsScalar() bool { return n.Kind < List }

// Value is a scalar's text in the flat view, where null is the empty string.
func (n *Node) Value() string {
	switch n.Kind {
	case Bool:
		return strings.ToLower(n.Text)
	case Number, String:
		return n.Text
	default:
		return ""
	}
}

// Named returns a shallow copy of n under another name.
func (n *Node) Named(name string) *Node {
	named := *n
	named.Name = name
	return &named
}

// Plus returns a copy of n with one more child.
func (n *Node) Plus(child *Node) *Node {
	grown := *n
	grown.Children = append(slices.Clip(n.Children), child)
	return &grown
}

// Equal reports whether a and b hold the same values, types and names, in the same order.
func Equal(a, b *Node) bool {
	if a.Kind != b.Kind || a.Tag != b.Tag || a.Value() != b.Value() || len(a.Children) != len(b.Children) {
		return false
	}
	for i, child := range a.Children {
		if child.Name != b.Children[i].Name || !Equal(child, b.Children[i]) {
			return false
		}
	}
	return true
}

// Swap returns root with next in the place of old, copying only old's ancestors.
func Swap(root, old, next *Node) *Node {
	if root == old {
		return next
	}
	for i, child := range root.Children {
		if swapped := Swap(child, old, next); swapped != child {
			copied := *root
			copied.Children = slices.Clone(root.Children)
			copied.Children[i] = swapped
			return &copied
		}
	}
	return root
}

// Arena allocates values in batches. Its zero value is ready to use.
type Arena[T any] struct {
	free []T
	made int
}

// New returns a pointer to a copy of n.
func (a *Arena[T]) New(n T) *T {
	if len(a.free) == 0 {
		a.free = make([]T, min(4+a.made/2, 256))
	}
	node := &a.free[0]
	*node, a.free = n, a.free[1:]
	a.made++
	return node
}
