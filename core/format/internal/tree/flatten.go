package tree

import (
	"slices"
	"strconv"
	"strings"
)

// MaxDepth is the most levels that a flat key may have.
const MaxDepth = 100

// Place is a node together with the way to it from the root.
type Place struct {
	Key    string // the flat key; empty at the root
	Node   *Node
	Parent *Place // nil at the root
}

// separator is what stands between the flat key of a map and the name of a
// member. As in Spring, a name in brackets needs none.
func separator(atRoot bool, name string) string {
	if atRoot || strings.HasPrefix(name, "[") {
		return ""
	}
	return "."
}

// Child returns the place of the i-th child of p.
func (p *Place) Child(i int) *Place {
	child := p.Node.Children[i]
	return &Place{Key: string(p.appendStep([]byte(p.Key), i)), Node: child, Parent: p}
}

// With returns a copy of the node of p in which next stands at a place below p.
func (p *Place) With(at *Place, next *Node) *Node {
	next = next.Named(at.Node.Name)
	for ; at != p; at = at.Parent {
		parent := *at.Parent.Node
		parent.Children = slices.Clone(parent.Children)
		parent.Children[slices.Index(parent.Children, at.Node)] = next
		next = &parent
	}
	return next
}

// appendStep appends what the i-th child adds to the flat key of p.
func (p *Place) appendStep(key []byte, i int) []byte {
	if p.Node.Kind == List {
		return append(strconv.AppendInt(append(key, '['), int64(i), 10), ']')
	}
	name := p.Node.Children[i].Name
	return append(append(key, separator(p.Parent == nil, name)...), name...)
}

// Flatten lists the leaves under root, in order: its scalars, empty lists and empty maps.
func Flatten(root *Node) []Place {
	f := flattener{leaves: make([]Place, 0, countLeaves(root))}
	f.walk(&Place{Node: root})
	return f.leaves
}

func countLeaves(n *Node) int {
	count := 0
	for _, child := range n.Children {
		count += max(1, countLeaves(child))
	}
	return count
}

type flattener struct {
	leaves  []Place
	keys    strings.Builder // the batch that the next keys are cut from
	scratch []byte
}

func (f *flattener) walk(p *Place) {
	for i, child := range p.Node.Children {
		key := child.Name
		if p.Parent != nil || p.Node.Kind == List {
			f.scratch = p.appendStep(append(f.scratch[:0], p.Key...), i)
			key = f.intern(f.scratch)
		}
		if len(child.Children) == 0 {
			f.leaves = append(f.leaves, Place{key, child, p})
		} else {
			f.walk(&Place{key, child, p})
		}
	}
}

func (f *flattener) intern(key []byte) string {
	if f.keys.Cap()-f.keys.Len() < len(key) {
		f.keys = strings.Builder{}
		f.keys.Grow(max(len(key), min(32*cap(f.leaves), 2048)))
	}
	start := f.keys.Len()
	f.keys.Write(key)
	return f.keys.String()[start:]
}

// Meter measures the flat view of trees without building it, and stops at a limit.
type Meter struct {
	Budget   int  // the bytes that are left
	Compound bool // some name has several levels, so two leaves may share a flat key
}

// Overrun names the limit that a tree passed.
type Overrun uint8

// The limits.
const (
	WithinLimits Overrun = iota
	TooDeep
	TooLarge
)

// Measure charges root to the budget. When that fails, it also returns the offset at fault.
func (m *Meter) Measure(root *Node) (Overrun, int) { return m.measure(root, 0, 0) }

func (m *Meter) measure(n *Node, keyLength, depth int) (Overrun, int) {
	const perNode = 8
	for _, child := range n.Children {
		levels := Levels(child.Name)
		m.Compound = m.Compound || levels > 1
		length := keyLength + max(len(child.Name)+1, len("[0]"))
		m.Budget -= perNode + length + len(child.Text)
		switch {
		case depth+levels > MaxDepth:
			return TooDeep, child.Head
		case m.Budget < 0:
			return TooLarge, child.Head
		}
		if overrun, at := m.measure(child, length, depth+levels); overrun != WithinLimits {
			if child.Alias {
				at = child.Start
			}
			return overrun, at
		}
	}
	return WithinLimits, 0
}

// Levels counts the levels of a flat key.
func Levels(key string) int { return 1 + strings.Count(key, ".") + strings.Count(key, "[") }

// Budget is the size that the flat view of a text of the given length may reach.
func Budget(textLength int) int { return 512<<10 + 32*textLength }

// IsUnder reports whether key lies below the flat key parent.
func IsUnder(key, parent string) bool {
	return len(key) > len(parent) && strings.HasPrefix(key, parent) && isStep(key[len(parent)])
}

func isStep(c byte) bool { return c == '.' || c == '[' }

// LeadingIndex reads the list index that text starts with, such as "[2]".
func LeadingIndex(text string) (index, length int, ok bool) {
	end := skipDigits(text, 1)
	if end == 1 || end >= len(text) || text[0] != '[' || text[end] != ']' {
		return 0, 0, false
	}
	if text[1] == '0' && end > 2 || end+1 < len(text) && !isStep(text[end+1]) {
		return 0, 0, false
	}
	index, err := strconv.Atoi(text[1:end])
	return index, end + 1, err == nil
}

// Rest returns the part of key that lies below p, without a separator.
func (p *Place) Rest(key string) string {
	rest := key[len(p.Key):]
	if p.Parent != nil && strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, ".[") {
		return rest[1:]
	}
	return rest
}

// Trail lists the places below p whose flat key is key or lies above it,
// parents first. Several may have the same flat key, in different spellings.
func (p *Place) Trail(key string) []*Place {
	rest := key[len(p.Key):]
	var trail []*Place
	follow := func(i int) {
		child := p.Child(i)
		trail = append(trail, child)
		if child.Key != key {
			trail = append(trail, child.Trail(key)...)
		}
	}
	if p.Node.Kind == List {
		if i, _, ok := LeadingIndex(rest); ok && i < len(p.Node.Children) {
			follow(i)
		}
		return trail
	}
	for i, child := range p.Node.Children {
		name, ok := strings.CutPrefix(rest, separator(p.Parent == nil, child.Name))
		if ok && (name == child.Name || IsUnder(name, child.Name)) {
			follow(i)
		}
	}
	return trail
}
