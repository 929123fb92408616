package format

import (
	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Input is a document to merge, with the name that errors and explanations give it.
type Input struct {
	Name     string
	Document *Document
}

// View is the result of a merge. It is immutable, and safe for concurrent use.
type View struct {
	root   *tree.Node
	layers []tree.Layer
	names  []string // of the input of each layer
}

// Merge lays documents of any formats over one another, and the later one wins.
// Maps merge, anything else is replaced whole, and null deletes. A properties
// key replaces only the same flat key, and all spellings of a flat key are one
// key. A YAML part with spring.config.activate.on-profile counts only if it
// matches profiles.
//
// Plain text cannot be merged, and a document that is a list only alone.
func Merge(inputs []Input, profiles []string) (*View, error) {
	v := &View{}
	for _, input := range inputs {
		d := input.Document
		if d.format == Text {
			return nil, syntax.Errorf("%s is plain text, which has no keys to merge; store it in another format", input.Name)
		}
		if root := d.parts[0].root; root.Kind == List {
			if len(inputs) > 1 {
				return nil, syntax.Errorf("%s is a list, which cannot merge with other documents; put it under a key", input.Name)
			}
			v.root = root
		}
		for _, layer := range d.layers(asking(profiles)) {
			v.layers, v.names = append(v.layers, layer), append(v.names, input.Name)
		}
	}
	if v.root == nil {
		merged := tree.Overlay(v.layers)
		for i, winner := range merged.Winners {
			if deletes(merged.Fates[winner].Place) {
				merged.Leaves[i].Node = nil
			}
		}
		v.root = tree.Nest(merged.Leaves)
	}
	return v, nil
}

// deletes is false within a list, which is one value and keeps its nulls.
func deletes(leaf *tree.Place) bool { return leaf.Node.Kind == Null && !leaf.InList() }

// Tree returns the merged values.
func (v *View) Tree() Node { return Node{node: v.root} }

// Origin says where a flat key of a view came from.
type Origin struct {
	Key string

	// Input gave the key its Value or, if Removed, took it out of the view:
	// with a null, or by replacing a list or map that held it.
	Input   string
	Value   string
	Removed bool

	// Overrode lists the other values that the key was given, earliest first.
	Overrode []Override
}

// Override is a value that lost to a later one.
type Override struct{ Input, Value string }

// Explain accounts for every flat key that any input gave a value, in the order of their first appearance.
func (v *View) Explain() []Origin {
	var origins []Origin
	index := make(map[string]int)
	for _, fate := range tree.Overlay(v.layers).Fates {
		if !fate.Node.IsScalar() {
			continue
		}
		at, ok := index[fate.Key]
		if !ok {
			at, index[fate.Key] = len(origins), len(origins)
			origins = append(origins, Origin{Key: fate.Key})
		}
		origin := &origins[at]
		if fate.By < 0 {
			origin.Input, origin.Value, origin.Removed = v.names[fate.Layer], fate.Node.Value(), deletes(fate.Place)
			continue
		}
		origin.Input, origin.Removed = v.names[fate.By], true
		origin.Overrode = append(origin.Overrode, Override{v.names[fate.Layer], fate.Node.Value()})
	}
	return origins
}
