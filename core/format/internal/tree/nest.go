package tree

import (
	"cmp"
	"slices"
	"strings"
)

// Leaf is a value for Nest to place.
type Leaf struct {
	Key  string
	Node *Node // nil for a deleted value, which leaves only its parents behind

	// Spelling is the parent that the key was written in. Without one, the key
	// nests at every dot and index.
	Spelling *Place
}

// cut is a point at which a flat key passes through a list or a map.
type cut struct {
	at   int
	kind Kind
}

func (l *Leaf) appendCuts(cuts []cut) []cut {
	if l.Spelling != nil {
		for p := l.Spelling; p.Parent != nil; p = p.Parent {
			cuts = append(cuts, cut{len(p.Key), p.Node.Kind})
		}
		slices.Reverse(cuts)
		return cuts
	}
	key, inBrackets := l.Key, false
	for i := 1; i < len(key)-1; i++ {
		switch key[i] {
		case '[':
			inBrackets = true
			if _, _, ok := LeadingIndex(key[i:]); ok && key[i-1] != '.' {
				cuts = append(cuts, cut{i, List})
			}
		case ']':
			inBrackets = false
		case '.':
			if !inBrackets && key[i-1] != '.' && !isStep(key[i+1]) {
				cuts = append(cuts, cut{i, Map})
			}
		}
	}
	return cuts
}

// Nest builds the map whose flat view is leaves, which must have distinct keys.
// Where a key cannot nest, because its parent is a value or its index leaves a
// gap, it keeps its dots and brackets as a name: no leaf is ever lost.
func Nest(leaves []Leaf) *Node {
	n := nester{root: &Place{Node: &Node{Kind: Map}}, places: make(map[string]*Place, len(leaves))}
	var indexed, others []int
	for i, leaf := range leaves {
		if leaf.Node != nil && leaf.Node.IsScalar() {
			n.places[leaf.Key] = nil
		}
		if strings.Contains(leaf.Key, "[") {
			indexed = append(indexed, i)
		} else {
			others = append(others, i)
		}
	}
	// Lists grow only at their end, whatever order their keys came in.
	slices.SortFunc(indexed, func(a, b int) int { return compareKeys(leaves[a].Key, leaves[b].Key) })
	for _, i := range append(indexed, others...) {
		n.add(&leaves[i], i)
	}
	if len(indexed) > 0 {
		restoreOrder(n.root.Node)
	}
	return n.root.Node
}

type nester struct {
	root   *Place
	places map[string]*Place // by flat key; nil where a scalar stands
	cuts   []cut
	arena  Arena[Node]
}

// add places a leaf. The Head of a new node is the rank of the leaf that made it.
func (n *nester) add(leaf *Leaf, rank int) {
	at := n.root
	n.cuts = leaf.appendCuts(n.cuts[:0])
	for i, c := range n.cuts {
		key := leaf.Key[:c.at]
		place, taken := n.places[key]
		if taken {
			if place != nil && place.Node.Kind == c.kind {
				at = place
			}
		} else if canOpen(leaf.Key, n.cuts[i:]) {
			place = new(Place)
			*place = n.attach(at, key, Node{Kind: c.kind, Head: rank})
			at, n.places[key] = place, place
		}
	}
	if leaf.Node == nil {
		return
	}
	value := Node{Kind: leaf.Node.Kind, Text: leaf.Node.Text, Style: leaf.Node.Style, Head: rank}
	if value.IsScalar() {
		n.attach(at, leaf.Key, value)
	} else if _, taken := n.places[leaf.Key]; !taken {
		place := n.attach(at, leaf.Key, value)
		n.places[leaf.Key] = &place
	}
}

// canOpen reports whether key can start the list or map at the first of cuts. A list needs its first item.
func canOpen(key string, cuts []cut) bool {
	if cuts[0].kind == Map {
		return true
	}
	end := len(key)
	if len(cuts) > 1 {
		end = cuts[1].at
	}
	return key[cuts[0].at:end] == "[0]" && (len(cuts) == 1 || canOpen(key, cuts[1:]))
}

// attach adds a node to parent or, if that is a list it cannot extend, to the nearest map.
func (n *nester) attach(parent *Place, key string, value Node) Place {
	for parent.Node.Kind == List {
		rest := key[len(parent.Key):]
		if i, length, ok := LeadingIndex(rest); ok && length == len(rest) && i == len(parent.Node.Children) {
			break
		}
		parent = parent.Parent
	}
	if parent.Node.Kind == Map {
		value.Name = parent.Rest(key)
	}
	node := n.arena.New(value)
	parent.Node.Children = append(parent.Node.Children, node)
	return Place{key, node, parent}
}

// compareKeys orders flat keys so that list indexes ascend.
func compareKeys(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	for i > 0 && skipDigits(a[:i], i-1) == i {
		i--
	}
	if endA, endB := skipDigits(a, i), skipDigits(b, i); endA > i && endB > i && endA != endB {
		return cmp.Compare(endA, endB)
	}
	return strings.Compare(a[i:], b[i:])
}

func restoreOrder(n *Node) {
	for _, child := range n.Children {
		restoreOrder(child)
		n.Head = min(n.Head, child.Head)
	}
	if n.Kind == Map {
		slices.SortStableFunc(n.Children, func(a, b *Node) int { return cmp.Compare(a.Head, b.Head) })
	}
}
