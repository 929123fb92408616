package tree

import (
	"cmp"
	"slices"
)

// Layer is one input of Overlay.
type Layer struct {
	Leaves []Place
	Flat   bool // a table of flat keys, each of which replaces only itself
	// BlankIsNull makes a blank delete, as a null does. Otherwise it is a heading: see [Outcome.IsHeading].
	BlankIsNull bool
}

// Outcome is what became of one leaf of one layer.
type Outcome struct {
	*Place
	Layer int

	// By is the layer that replaced or deleted the leaf, or -1 if it stands.
	By int
	// IsHeading marks a blank outside any list. It merges as an empty map does, so it removes
	// no section, and it stands only if no other key lies under it.
	IsHeading bool

	replacement *claim
}

// claim is what a layer wrote at one flat key: the outcomes from first to last.
type claim struct {
	first, last int
	kind        Kind
	flat        bool
	placed      bool
}

// Overlaid is the result of Overlay.
type Overlaid struct {
	// Leaves are those that stand, in the order in which their keys first
	// appeared. A null among them has deleted what lay under it.
	Leaves []Leaf
	// Winners holds the index in Outcomes of each of Leaves.
	Winners []int
	// Outcomes has every leaf of every layer, in order.
	Outcomes []Outcome
	// Headings has the key of each heading among Leaves, with the empty value that it
	// stands for: a list or a map if it replaced one, and else a string.
	Headings map[string]Kind
}

// Overlay merges layers. Maps merge, anything else is replaced whole by a
// later layer, and all spellings of a flat key are one key.
//
// It works from the last layer back, so that a leaf is judged once, against
// all that was written after it, however many layers there are.
func Overlay(layers []Layer) *Overlaid {
	total := 0
	for _, layer := range layers {
		total += len(layer.Leaves)
	}
	o := overlay{
		layers:   layers,
		outcomes: make([]Outcome, total),
		leaves:   make(map[string]*claim, total),
		shapes:   make(map[string]*claim),
		wholes:   make(map[string]*claim),
	}
	claims := make([]claim, total)
	for i, layer := range slices.Backward(layers) {
		total -= len(layer.Leaves)
		o.scalars = nil
		for j := range slices.Backward(layer.Leaves) {
			leaf, at := &layer.Leaves[j], total+j
			outcome := Outcome{Place: leaf, Layer: i, By: -1, replacement: o.replacementOf(leaf, i)}
			claims[at] = claim{first: at, last: at, kind: leaf.Node.Kind, flat: layer.Flat}
			if leaf.Node.Blank && !layer.BlankIsNull && !leaf.InList() {
				outcome.IsHeading, claims[at].kind = true, Map
			}
			if o.leaves[leaf.Key] == nil {
				o.leaves[leaf.Key] = &claims[at]
			}
			if outcome.replacement != nil {
				outcome.By = o.outcomes[outcome.replacement.first].Layer
			}
			o.outcomes[at] = outcome
		}
		if !layer.Flat && i > 0 {
			o.claimShapes(claims[total : total+len(layer.Leaves)])
		}
	}
	out := o.collect()
	out.settleHeadings()
	return out
}

type overlay struct {
	layers   []Layer
	outcomes []Outcome
	leaves   map[string]*claim // the last leaf of each key
	shapes   map[string]*claim // the lists and maps of later layers
	wholes   map[string]*claim // what later layers wrote that is not a map
	scalars  map[string]bool   // the keys of the scalars of the layer in hand, once needed
}

// InList reports whether some ancestor of p is a list.
func (p *Place) InList() bool {
	for p = p.Parent; p != nil; p = p.Parent {
		if p.Node.Kind == List {
			return true
		}
	}
	return false
}

// claimShapes records the structure of a layer, given the claims of its leaves.
func (o *overlay) claimShapes(leaves []claim) {
	open := make(map[*Place]*claim)
	for i := range leaves {
		leaf := o.outcomes[leaves[i].first].Place
		o.record(leaf.Key, &leaves[i])
		for p := leaf.Parent; p.Parent != nil; p = p.Parent {
			if open[p] == nil {
				open[p] = &claim{first: leaves[i].first, kind: p.Node.Kind}
				o.record(p.Key, open[p])
			}
			open[p].last = leaves[i].last
		}
	}
}

func (o *overlay) record(key string, c *claim) {
	if c.kind >= List {
		o.shapes[key] = c
	}
	if c.kind != Map {
		o.wholes[key] = c
	}
}

// replacementOf finds what a later layer wrote in the place of leaf, if anything.
func (o *overlay) replacementOf(leaf *Place, layer int) *claim {
	if len(o.wholes)+len(o.shapes) > 0 {
		for i := range len(leaf.Key) {
			if isStep(leaf.Key[i]) {
				if c := o.replacedAt(leaf, i, layer); c != nil {
					return c
				}
			}
		}
	}
	if c := o.leaves[leaf.Key]; c != nil {
		return c
	}
	return cmp.Or(o.shapes[leaf.Key], o.wholes[leaf.Key])
}

// replacedAt finds what replaced the ancestor of leaf whose flat key has the given length.
func (o *overlay) replacedAt(leaf *Place, length, layer int) *claim {
	key := leaf.Key[:length]
	whole := o.wholes[key]
	_, _, isItem := LeadingIndex(leaf.Key[length:])
	if whole == nil && !isItem {
		return nil
	}
	for p := leaf.Parent; p.Parent != nil; p = p.Parent {
		if len(p.Key) == length {
			if whole == nil && p.Node.Kind == List {
				return o.shapes[key]
			}
			return whole
		}
	}
	// The key is dotted here. It is no part of a value that its own layer has
	// beside it, as log.app.db is no part of log.app.
	if whole == nil {
		whole = o.shapes[key]
	}
	if whole == nil || o.hasScalar(layer, key) {
		return nil
	}
	if isItem || o.layers[layer].Flat || whole.kind == Null {
		return whole
	}
	return nil
}

func (o *overlay) hasScalar(layer int, key string) bool {
	if o.scalars == nil {
		o.scalars = make(map[string]bool)
		for _, leaf := range o.layers[layer].Leaves {
			o.scalars[leaf.Key] = leaf.Node.IsScalar()
		}
	}
	return o.scalars[key]
}

// collect lists the leaves that stand, each in the position of the first that it replaced.
func (o *overlay) collect() *Overlaid {
	out := &Overlaid{
		Outcomes: o.outcomes, Leaves: make([]Leaf, 0, len(o.leaves)), Winners: make([]int, 0, len(o.leaves)),
	}
	position := make([]int, len(o.outcomes)) // in out.Leaves, counting from 1
	place := func(i int) {
		if outcome := &o.outcomes[i]; outcome.replacement == nil && position[i] == 0 {
			out.Leaves = append(out.Leaves, Leaf{Key: outcome.Key, Node: outcome.Node, Spelling: o.spelling(outcome)})
			out.Winners = append(out.Winners, i)
			position[i] = len(out.Leaves)
		}
	}
	for i := range o.outcomes {
		outcome := &o.outcomes[i]
		place(i)
		if outcome.replacement == nil {
			continue
		}
		if !outcome.replacement.placed {
			outcome.replacement.placed = true
			for j := outcome.replacement.first; j <= outcome.replacement.last; j++ {
				place(j)
			}
		}
		at := position[outcome.replacement.first]
		if at > 0 && out.Leaves[at-1].Key == outcome.Key && !o.layers[outcome.Layer].Flat {
			inherit(&out.Leaves[at-1], outcome.Place, outcome.replacement.flat)
		}
	}
	return out
}

func (o *overlay) spelling(outcome *Outcome) *Place {
	if o.layers[outcome.Layer].Flat {
		return nil
	}
	return outcome.Parent
}

// inherit gives a leaf the spelling of one that it replaced, if that is the
// more nested. A flat key has no type of its own, and takes that too.
func inherit(leaf *Leaf, replaced *Place, flat bool) {
	if leaf.Spelling == nil || depth(replaced.Parent) > depth(leaf.Spelling) {
		leaf.Spelling = replaced.Parent
	}
	if flat && replaced.Node.Kind != Null && replaced.Node.IsScalar() {
		if typed := Successor(replaced.Node, leaf.Node.Text); typed.Kind == replaced.Node.Kind {
			leaf.Node = typed
		}
	}
}

func depth(p *Place) int {
	levels := 0
	for ; p != nil; p = p.Parent {
		levels++
	}
	return levels
}
