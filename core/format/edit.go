package format

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Set returns a document in which key has the given value, and every other key
// and byte is as it was. An absent key is added, with its parents.
//
// A string stays a string, and a number or boolean stays one if value is one.
// A new key takes the type that value plainly has. An edit that would change
// another key is refused with an *Error.
func (d *Document) Set(key, value string) (*Document, error) {
	if err := checkEntry(d.format, key, value); err != nil {
		return nil, err
	}
	old := d.flat().find(key)
	if old != nil && old.IsScalar() {
		if old.Kind != tree.Null && old.Value() == value && len(d.warnings) == 0 {
			return d, nil
		}
		if edited := d.setInPlace(key, value); edited != nil {
			return edited, nil
		}
	}
	return d.setByParsing(key, value)
}

func (d *Document) setByParsing(key, value string) (*Document, error) {
	d, err := d.editable()
	if err != nil {
		return nil, err
	}
	var splices []syntax.Splice
	if old := d.flat().find(key); old != nil && old.IsScalar() {
		splices, err = d.replace(key, tree.Successor(old, value))
	} else {
		splices, err = d.add(key, tree.NewScalar(value))
	}
	if err != nil {
		return nil, err
	}
	return d.verify(splices, key, &value)
}

// Delete returns a document without key, or ErrNoKey. A list or map that loses
// its last entry stays, empty, and can then be deleted itself. An edit that
// would change another key, as by renumbering a list, is refused with an *Error.
func (d *Document) Delete(key string) (*Document, error) {
	d, err := d.editable()
	if err != nil {
		return nil, err
	}
	var splices []syntax.Splice
	for _, place := range slices.Concat(d.placesOf(key)...) {
		siblings := place.Parent.Node.Children
		switch {
		case len(place.Node.Children) > 0:
			if d.flat().find(key) == nil {
				return nil, d.body.Errorf(place.Node.Head, "the key %q holds a %s; delete the keys in it, or edit the text", key, place.Node.Kind)
			}
			continue
		case place.Parent.Node.Kind == tree.List && place.Node != siblings[len(siblings)-1]:
			return nil, d.body.Errorf(place.Node.Head, "deleting %q would renumber the items after it; edit the text instead", key)
		}
		removal, err := d.editor.Remove(place)
		if err != nil {
			return nil, err
		}
		splices = append(splices, removal...)
	}
	if d.flat().find(key) == nil {
		return nil, fmt.Errorf("%w: %q", ErrNoKey, key)
	}
	return d.verify(splices, key, nil)
}

// FromEntries writes a new text that has the given entries. In a format that
// nests, the keys of one map come together, and values take the type that they plainly have.
func FromEntries(f Format, entries []Entry) (string, error) {
	if len(entries) == 0 && f != JSON {
		_, err := Parse(f, "")
		return "", err
	}
	root := &tree.Node{Kind: tree.Map}
	leaves := make([]tree.Leaf, len(entries))
	seen := make(map[string]bool, len(entries))
	for i, entry := range entries {
		if err := checkEntry(f, entry.Key, entry.Value); err != nil {
			return "", err
		}
		if seen[entry.Key] {
			return "", syntax.Errorf("the key %q is given twice; remove one of them", entry.Key)
		}
		seen[entry.Key] = true
		leaves[i] = tree.Leaf{Key: entry.Key, Node: tree.NewScalar(entry.Value)}
		leaves[i].Node.Name = entry.Key
		root.Children = append(root.Children, leaves[i].Node)
	}
	if f != Properties {
		root = tree.Nest(leaves)
	}
	text := dialects[f].Render(root)
	d, err := Parse(f, text)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if value, ok := d.Get(entry.Key); !ok || value != entry.Value {
			return "", syntax.Errorf("the key %q cannot be written as %s; choose another format", entry.Key, f)
		}
	}
	return text, nil
}

func checkEntry(f Format, key, value string) error {
	switch {
	case f == Text:
		return syntax.Errorf("a plain text document has no keys; write the whole text, or store it in another format")
	case dialects[f] == nil:
		return unknownFormat(string(f))
	case !utf8.ValidString(key) || !utf8.ValidString(value):
		return syntax.Errorf("the key or its value is not valid UTF-8; convert it, or encode binary data as base64")
	case tree.Levels(key) > tree.MaxDepth:
		return syntax.Errorf("the key has more than %d levels; use fewer", tree.MaxDepth)
	}
	return nil
}

// editable returns d with offsets that match its text.
func (d *Document) editable() (*Document, error) {
	if d.editor != nil || d.format == Text {
		return d, nil
	}
	return Parse(d.format, d.text)
}

// placesOf lists the spellings of key in each part that always counts and has it.
func (d *Document) placesOf(key string) [][]*tree.Place {
	var places [][]*tree.Place
	for _, p := range d.parts {
		if found := spellings(p.root, key); always(p) && len(found) > 0 {
			places = append(places, found)
		}
	}
	return places
}

// replace changes every spelling of key in the last part that has it.
func (d *Document) replace(key string, value *tree.Node) ([]syntax.Splice, error) {
	var splices []syntax.Splice
	places := d.placesOf(key)
	for _, place := range places[len(places)-1] {
		if place.Node.IsScalar() {
			replacement, err := d.editor.Replace(place, value)
			if err != nil {
				return nil, err
			}
			splices = append(splices, replacement...)
		}
	}
	return splices, nil
}
