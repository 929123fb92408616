package format

import (
	"iter"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Kind is the type of a value.
type Kind = tree.Kind

// The kinds of value. Only text that JSON would read as the same number is a
// Number: 0071, 0x1F and 22:22 are strings, as are yes, no, on, off and dates.
const (
	Null   = tree.Null
	Bool   = tree.Bool
	Number = tree.Number
	String = tree.String
	List   = tree.List
	Map    = tree.Map
)

// Node is an immutable value in a typed, ordered tree. The zero Node is not usable.
type Node struct {
	node *tree.Node
	key  string // the flat key that Lookup found it by
	// notes is set for the tree of a view that has any, and for what Lookup finds in it.
	notes  *Annotations
	naming Naming
}

// Tree returns the document as a map, or as the list that it is. Names keep
// their dots, and nulls stay. The keys of a properties document nest where they
// can, and its values are strings. Parts that wait for a profile are left out.
func (d *Document) Tree() Node {
	if d.isOneTree() {
		return Node{node: d.parts[0].root}
	}
	return Node{node: tree.Nest(d.flat().leaves)}
}

func (d *Document) isOneTree() bool {
	return !d.format.IsFlat() && len(d.parts) == 1 && d.parts[0].condition() == ""
}

// Kind returns the type of n.
func (n Node) Kind() Kind { return n.node.Kind }

// Value returns a scalar as Entries does: a number as it was written, a boolean
// as true or false, and null as the empty string.
func (n Node) Value() string { return n.node.Value() }

// Plain returns the text of a scalar that was written without quotes and was
// not tagged as a string, for callers that give such text types of their own.
func (n Node) Plain() (text string, ok bool) {
	if n.node.Style != tree.Plain {
		return "", false
	}
	return n.node.Text, true
}

// Children yields the members of a map with their names, or the items of a list with empty names.
func (n Node) Children() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for _, child := range n.node.Children {
			if !yield(child.Name, Node{node: child}) {
				return
			}
		}
	}
}

// Leaves yields the scalars, empty lists and empty maps below n under their flat keys, each key once.
func (n Node) Leaves() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for _, leaf := range leavesOf(n.node) {
			if !yield(leaf.Key, Node{node: leaf.Node}) {
				return
			}
		}
	}
}

// Entries lists the scalars below n under their flat keys, each key once.
func (n Node) Entries() []Entry { return entriesOf(leavesOf(n.node)) }

func leavesOf(root *tree.Node) []tree.Leaf {
	return newFlatView(tree.Layer{Leaves: tree.Flatten(root)}, ignoreRepeat).leaves
}

// Lookup returns the value or subtree at a flat key, however it is spelt. If
// both log.app and log.app.db have values, log.app gives its own.
func (n Node) Lookup(key string) (Node, bool) {
	root := &tree.Place{Node: n.node}
	var exact *tree.Node
	var members []*tree.Node
	found := false
	for _, place := range append(root.Trail(key), root) {
		switch {
		case place == root || place.Key != key:
			// Names such as db.host belong to the subtree db too.
			prefix := place.Rest(key) + "."
			for _, child := range place.Node.Children {
				if name, ok := strings.CutPrefix(child.Name, prefix); ok {
					members, found = append(members, child.Named(name)), true
				}
			}
		case place.Node.Kind == Map:
			members, found = append(members, place.Node.Children...), true
		default:
			exact = place.Node
		}
	}
	if exact == nil && !found {
		return Node{}, false
	}
	result := Node{node: exact, key: key, naming: n.naming}
	if exact == nil {
		result.node = tree.Nest(leavesOf(&tree.Node{Kind: Map, Children: members}))
	}
	// Annotations go by whole flat keys, which a second lookup does not know.
	if n.key == "" {
		result.notes = n.notes
	}
	return result, true
}
