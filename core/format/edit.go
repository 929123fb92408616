package format

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Target names what an edit changes.
type Target struct {
	Key string
	// Part, if it is not 0, is the number of the only part to change. Otherwise those without a condition are meant.
	Part int
	// AsString makes the value a string, whatever it looks like and whatever it replaces.
	AsString bool
}

// Set returns a document in which key has the given value, and every other key
// and byte is as it was. An absent key is added, with its parents, where it
// does not hide the value of a part with a condition.
//
// A string stays a string, and a number or boolean stays one if value is one.
// A new key takes the type that value plainly has. An edit that would change
// another key is refused with an *Error.
func (d *Document) Set(key, value string) (*Document, error) { return d.SetAt(Target{Key: key}, value) }

// SetAt is like Set, but can also name a part, and force the value to be a string.
func (d *Document) SetAt(target Target, value string) (*Document, error) {
	if err := checkEntry(d.format, target.Key, value); err != nil {
		return nil, err
	}
	target, err := d.resolve(target)
	if err != nil {
		return nil, err
	}
	if old := d.scope(target).find(target.Key); old != nil && old.IsScalar() {
		next := target.successor(old, value)
		if old.Kind != tree.Null && old.Value() == value && len(d.lint.warnings) == 0 &&
			(!target.AsString || old.Kind == String && old.Style != tree.Plain) {
			return d, nil
		}
		if edited := d.setInPlace(target.Key, next); edited != nil {
			return edited, nil
		}
	}
	return d.setByParsing(target, value)
}

// successor returns value as the next value of old, which is nil for a new key.
func (t Target) successor(old *tree.Node, value string) *tree.Node {
	next := tree.NewScalar(value)
	if old != nil {
		next = tree.Successor(old, value)
	}
	if t.AsString {
		next.Kind, next.Style = String, tree.DoubleQuoted
	}
	return next
}

func (d *Document) setByParsing(target Target, value string) (*Document, error) {
	d, err := d.editable()
	if err != nil {
		return nil, err
	}
	var splices []syntax.Splice
	if old := d.scope(target).find(target.Key); old != nil && old.IsScalar() {
		splices, err = d.replace(target, target.successor(old, value))
	} else {
		splices, err = d.add(target, target.successor(nil, value))
	}
	if err != nil {
		return nil, err
	}
	return d.verify(splices, target, &value)
}

// Delete returns a document without key, or ErrNoKey. A list or map that loses
// its last entry stays, empty, and can then be deleted itself. An edit that
// would change another key, as by renumbering a list, is refused with an *Error.
func (d *Document) Delete(key string) (*Document, error) { return d.DeleteAt(Target{Key: key}) }

// DeleteAt is like Delete, but can also name a part.
func (d *Document) DeleteAt(target Target) (*Document, error) {
	d, err := d.editable()
	if err == nil {
		target, err = d.resolve(target)
	}
	if err != nil {
		return nil, err
	}
	key := target.Key
	isLeaf := d.scope(target).find(key) != nil
	var splices []syntax.Splice
	for _, place := range slices.Concat(d.placesOf(target)...) {
		siblings := place.Parent.Node.Children
		switch {
		case len(place.Node.Children) > 0:
			if !isLeaf {
				return nil, d.body.Errorf(place.Node.Head,
					"the key %q holds a %s; delete the keys in it, or edit the text", key, place.Node.Kind)
			}
			continue
		case place.Parent.Node.Kind == tree.List && place.Node != siblings[len(siblings)-1]:
			return nil, d.body.Errorf(place.Node.Head,
				"deleting %q would renumber the items after it; edit the text instead", key)
		}
		removal, err := d.editor.Remove(place)
		if err != nil {
			return nil, err
		}
		splices = append(splices, removal...)
	}
	if !isLeaf {
		return nil, fmt.Errorf("%w: %q", ErrNoKey, key)
	}
	return d.verify(splices, target, nil)
}

// resolve checks a target's part, and finds it in a file of several Kubernetes objects. Those do not merge,
// so an edit must mean exactly one of them.
func (d *Document) resolve(target Target) (Target, error) {
	if err := d.checkPart(target.Part); err != nil {
		return target, err
	}
	if target.Part != 0 {
		if p := d.parts[target.Part-1]; p.condition() != "" && p.conditionKeys()[target.Key] {
			return target, syntax.Errorf("the key %q is the condition of part %d; edit the text instead",
				target.Key, target.Part)
		}
		return target, nil
	}
	if len(d.parts) < 2 {
		return target, nil
	}
	var objects []string
	var holders []int
	for i, view := range d.flatParts() {
		if kind, name, ok := view.kubernetesObject(); ok {
			objects = append(objects, fmt.Sprintf("%d is %.40q", i+1, kind+"/"+name))
		}
		if view.find(target.Key) != nil {
			holders = append(holders, i+1)
		}
	}
	switch {
	case len(objects) < 2:
	case len(holders) == 1:
		target.Part = holders[0]
	default:
		const mostNamed = 10
		return target, syntax.Errorf("the document has several Kubernetes objects, and %d of them have the key %q; "+
			"name one with --part, or ?part= over HTTP (%s)",
			len(holders), target.Key, strings.Join(objects[:min(len(objects), mostNamed)], ", "))
	}
	return target, nil
}

func (d *Document) checkPart(number int) error {
	if number < 0 || number > len(d.parts) {
		return syntax.Errorf("there is no part %d; the document has %d", number, len(d.parts))
	}
	return nil
}

// covers reports whether an edit may change the i-th part.
func (t Target) covers(i int, p part) bool { return t.Part == i+1 || t.Part == 0 && always(p) }

// scope is the flat view of the parts that an edit may change.
func (d *Document) scope(target Target) *flatView {
	if target.Part == 0 {
		return d.flat()
	}
	return d.flatParts()[target.Part-1]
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
	if !f.IsFlat() {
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
	case f == Text || f == Binary:
		return syntax.Errorf("a %s document has no keys; write the whole text, or store it in another format",
			f.Title())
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
	if d.editor != nil || !d.format.HasKeys() {
		return d, nil
	}
	return Parse(d.format, d.text)
}

// placesOf lists the spellings of the key in each part that the target covers and that has it.
func (d *Document) placesOf(target Target) [][]*tree.Place {
	var places [][]*tree.Place
	for i, p := range d.parts {
		if found := spellings(p.root, target.Key); target.covers(i, p) && len(found) > 0 {
			places = append(places, found)
		}
	}
	return places
}

// replace changes every spelling of the key in the last part that has it.
func (d *Document) replace(target Target, value *tree.Node) ([]syntax.Splice, error) {
	var splices []syntax.Splice
	places := d.placesOf(target)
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
