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

// Merged is the result of a merge. It is immutable, and safe for concurrent use.
type Merged struct {
	root   *tree.Node
	layers []tree.Layer
	names  []string // of the input of each layer
	notes  *Annotations
}

// Merge lays documents of any formats over one another, and the later one wins.
// Maps merge, anything else is replaced whole, and null deletes. A key with nothing
// after it removes no map, and is otherwise empty. A properties key replaces only the
// same flat key, and all spellings of a flat key are one key. A part with a condition
// counts only if it matches profiles, or those that their groups bring.
//
// A document without keys cannot be merged, and one that is a list only alone.
func Merge(inputs []Input, profiles []string) (*Merged, error) { return merge(inputs, profiles, false) }

// MergeBlanksAsNulls is Merge, except that a key with nothing after it deletes, as null does.
func MergeBlanksAsNulls(inputs []Input, profiles []string) (*Merged, error) {
	return merge(inputs, profiles, true)
}

func merge(inputs []Input, profiles []string, blankIsNull bool) (*Merged, error) {
	v := &Merged{}
	counts := asking(ActiveProfiles(inputs, profiles))
	for _, input := range inputs {
		d := input.Document
		if !d.format.HasKeys() {
			return nil, syntax.Errorf("%s is %s, which has no keys to merge; store it in another format",
				input.Name, d.format.Title())
		}
		if root := d.parts[0].root; root.Kind == List {
			if len(inputs) > 1 {
				return nil, syntax.Errorf("%s is a list, which cannot merge with other documents; put it under a key",
					input.Name)
			}
			v.root = root
		}
		for _, layer := range d.layers(counts) {
			layer.BlankIsNull = blankIsNull
			v.layers, v.names = append(v.layers, layer), append(v.names, input.Name)
			v.annotate(d, layer)
		}
	}
	if v.root == nil {
		merged := tree.Overlay(v.layers)
		for i, winner := range merged.Winners {
			if outcome := merged.Outcomes[winner]; outcome.IsHeading {
				merged.Leaves[i].Node = &tree.Node{Kind: merged.Headings[outcome.Key]}
			} else if deletes(outcome) {
				merged.Leaves[i].Node = nil
			}
		}
		v.root = tree.Nest(merged.Leaves)
	}
	return v, nil
}

// deletes is false within a list, which is one value and keeps its nulls, and for a null whose tag gives it a meaning.
func deletes(outcome tree.Outcome) bool {
	return outcome.Node.Kind == Null && outcome.Node.Tag == "" && !outcome.IsHeading && !outcome.InList()
}

// Tree returns the merged values.
func (v *Merged) Tree() Node { return Node{node: v.root, notes: v.notes} }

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
func (v *Merged) Explain() []Origin {
	var origins []Origin
	index := make(map[string]int)
	merged := tree.Overlay(v.layers)
	for _, outcome := range merged.Outcomes {
		_, stands := merged.Headings[outcome.Key]
		if !outcome.Node.IsScalar() || outcome.IsHeading && !stands {
			continue
		}
		at, ok := index[outcome.Key]
		if !ok {
			at, index[outcome.Key] = len(origins), len(origins)
			origins = append(origins, Origin{Key: outcome.Key})
		}
		origin := &origins[at]
		if outcome.By < 0 {
			origin.Input, origin.Value, origin.Removed = v.names[outcome.Layer], outcome.Node.Value(), deletes(outcome)
			continue
		}
		origin.Input, origin.Removed = v.names[outcome.By], true
		origin.Overrode = append(origin.Overrode, Override{v.names[outcome.Layer], outcome.Node.Value()})
	}
	return origins
}
