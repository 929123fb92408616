package format

import (
	"fmt"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/profile"
	"github.com/keelson-config/keelson/core/format/internal/properties"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Property is a flat key and its scalar.
type Property struct {
	Key   string
	Value Node
}

// SpringSource is one part, as Spring Boot's own loaders would read it.
type SpringSource struct {
	Part
	// NeedsCloud is set if the part is for one cloud platform, which only the client can recognise.
	NeedsCloud bool
	// Properties has each key once, those of the condition too.
	Properties []Property
}

// SpringSources returns the parts that have keys and whose conditions match the active profiles.
func (d *Document) SpringSources(profiles []string) (sources []SpringSource, err error) {
	if d.format == Properties && strings.Contains(d.text, "[]") {
		// Such a list is read from the text, which takes true offsets.
		if d, err = d.editable(); err != nil {
			return nil, err
		}
	}
	for i, p := range d.parts {
		if p.matches(profiles) && len(p.root.Children) > 0 {
			sources = append(sources, SpringSource{d.describe(i), p.needsCloud(), d.springProperties(p)})
		}
	}
	return sources, nil
}

func (d *Document) springProperties(p part) (list []Property) {
	index := map[string]int{}
	put := func(key string, value *tree.Node) {
		if _, found := index[key]; !found {
			index[key], list = len(list), append(list, Property{Key: key})
		}
		list[index[key]].Value = Node{node: value}
	}
	// Spring Boot does not start with the old name of the condition.
	omitted := map[string]bool{}
	for _, setting := range p.settings {
		omitted[setting.Key] = setting.Name == profile.Legacy
	}
	for _, leaf := range tree.Flatten(p.root) {
		stem, isList := strings.CutSuffix(leaf.Key, "[]")
		switch {
		case omitted[leaf.Key]:
		case isList && d.format == Properties:
			for i, item := range properties.Items(d.body, leaf.Node) {
				put(fmt.Sprintf("%s[%d]", stem, i), stringNode(item))
			}
		case p.root.Kind == List:
			put("document"+leaf.Key, springValue(leaf.Node))
		default:
			put(leaf.Key, springValue(leaf.Node))
		}
	}
	if p.legacy {
		put(profile.OnProfile, stringNode(p.expression))
	}
	return list
}

func stringNode(text string) *tree.Node { return &tree.Node{Kind: String, Text: text} }

// springValue makes null and an empty list or map the empty string, which hides a weaker source's value.
// 30_000 becomes a number, since Spring Boot could not convert that text to one.
func springValue(n *tree.Node) *tree.Node {
	if n.Kind == Null || !n.IsScalar() {
		return stringNode("")
	}
	if n.Style == tree.Plain && strings.Index(n.Text, "_") > 0 {
		digits := strings.ReplaceAll(n.Text, "_", "")
		if tree.PlainKind(digits) == Number &&
			!strings.ContainsAny(digits, "eE") {
			return &tree.Node{Kind: Number, Text: digits}
		}
	}
	return n
}

// StringNode returns a string as a Node.
func StringNode(text string) Node { return Node{node: stringNode(text)} }

// Nest builds the tree whose flat keys are the given ones, which must differ. A key that cannot nest keeps its dots.
func Nest(list []Property) Node {
	leaves := make([]tree.Leaf, len(list))
	for i, property := range list {
		leaves[i] = tree.Leaf{Key: property.Key, Node: property.Value.node}
	}
	return Node{node: tree.Nest(leaves)}
}
