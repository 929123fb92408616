package format

import (
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// add writes an absent key into the deepest list or map that it belongs in.
func (d *Document) add(target Target, value *tree.Node) ([]syntax.Splice, error) {
	key := target.Key
	into, trail := d.partFor(target)
	switch {
	case into == nil && d.format.IsFlat():
		return d.editor.(syntax.PartAdder).AddFirstPart(&tree.Node{
			Kind: tree.Map, Children: []*tree.Node{value.Named(key)},
		}), nil
	case into == nil:
		return d.editor.(syntax.PartAdder).AddFirstPart(nested(key, value)), nil
	case d.format.IsFlat():
		return d.editor.Insert(into, value.Named(key))
	}
	for _, place := range trail {
		if place.Key == key && !place.Node.IsScalar() {
			return nil, d.body.Errorf(place.Node.Head, "the key %q holds a %s; set the keys in it, or edit the text",
				key, place.Node.Kind)
		}
		if len(place.Key) >= len(into.Key) && place.Key != key && canHold(place, key) {
			into = place
		}
	}
	return d.addInto(into, key, value)
}

// partFor returns the root of the part that has the most of the key, and the trail of the key in it.
// A part that replaces a parent of the key beats those before it. The root is nil if
// the key would hide a conditional value wherever it went, and so needs a new first part.
func (d *Document) partFor(target Target) (root *tree.Place, trail []*tree.Place) {
	longest, wouldHide := 0, false
	for i, p := range d.parts {
		if !target.covers(i, p) {
			wouldHide = wouldHide || target.Part == 0 && d.flatParts()[i].overlaps(target.Key)
			continue
		}
		if root != nil && len(p.root.Children) == 0 {
			continue
		}
		candidate := &tree.Place{Node: p.root}
		places, length, replaces := candidate.Trail(target.Key), 0, false
		for _, place := range places {
			length = max(length, len(place.Key))
			replaces = replaces || place.Node.Kind != tree.Map && !place.Node.Blank && !d.format.IsFlat()
		}
		if length >= longest && !wouldHide || replaces {
			root, trail, longest = candidate, places, length
		}
	}
	return root, trail
}

// overlaps reports whether a later value at key could hide one of the view's, or the list that it is in.
func (v *flatView) overlaps(key string) bool {
	list, _, _ := strings.Cut(key, "[")
	return slices.ContainsFunc(v.leaves, func(leaf tree.Leaf) bool {
		return leaf.Key == key || tree.IsUnder(leaf.Key, list) || tree.IsUnder(key, leaf.Key)
	})
}

// nested is the map that has one key.
func nested(key string, value *tree.Node) *tree.Node {
	return tree.Nest([]tree.Leaf{{Key: key, Node: value}})
}

// canHold reports whether key, which lies under place, can be written inside it.
func canHold(place *tree.Place, key string) bool {
	rest := key[len(place.Key):]
	_, _, isItem := tree.LeadingIndex(rest)
	switch place.Node.Kind {
	case tree.Map:
		return !strings.HasPrefix(rest, ".[")
	case tree.List:
		return isItem
	case tree.Null:
		return !strings.HasPrefix(rest, ".[") && (!isItem || strings.HasPrefix(rest, "[0]"))
	default:
		return false
	}
}

func (d *Document) addInto(into *tree.Place, key string, value *tree.Node) ([]syntax.Splice, error) {
	rest, n := into.Rest(key), into.Node
	index, length, isItem := tree.LeadingIndex(rest)
	if n.Kind == tree.Map || n.Kind == tree.Null && !isItem {
		if n.Kind == tree.Null {
			return d.editor.Replace(into, nested(rest, value))
		}
		// Beside a value or a dotted key of the same stem, the new key is dotted too.
		child := nested(rest, value).Children[0]
		if slices.ContainsFunc(n.Children,
			func(c *tree.Node) bool { return c.Name == child.Name || tree.IsUnder(c.Name, child.Name) }) {
			child = value.Named(rest)
		}
		return d.editor.Insert(into, child)
	}
	list := nested("list[0]"+rest[length:], value).Children[0]
	switch {
	case !isItem || list.Kind != tree.List || len(list.Children) == 0 || index < len(n.Children):
		return nil, d.body.Errorf(n.Head,
			"the key %q does not fit the list that it is under; edit the text instead", key)
	case index > len(n.Children):
		return nil, d.body.Errorf(n.Head, "the key %q would leave a gap in its list; the next index is %d",
			key, len(n.Children))
	case n.Kind == tree.Null:
		return d.editor.Replace(into, list)
	}
	return d.editor.Insert(into, list.Children[0])
}
