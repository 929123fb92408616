// Package yaml reads YAML with go.yaml.in/yaml/v3, finds the bytes of every
// value, and edits those bytes in place.
package yaml

import (
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Dialect reads each part of a text, as parted by ---, into a root of its own.
var Dialect = syntax.Dialect{Parse: parse, Render: render, Probe: "k: ", Respell: respell}

func parse(text string) (*syntax.Parsed, error) {
	r := reader{locator: locator{Text: syntax.Text(text), line: 1, column: 1}, budget: tree.Budget(len(text))}
	// The library drops characters near a byte-order mark that is not at the start.
	if at := strings.Index(text, "\ufeff"); at >= 0 {
		return nil, r.Errorf(at, `a byte-order mark is inside the text; remove it, or write \uFEFF in double quotes`)
	}
	parts, neededStandIns, err := readParts(text)
	if err != nil {
		return nil, err
	}
	var roots []*tree.Node
	for _, part := range parts {
		root, err := r.root(part)
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	if len(roots) == 0 {
		roots = append(roots, &tree.Node{Kind: tree.Map, Start: len(text), End: len(text)})
	}
	r.checkLineBreaks()
	return &syntax.Parsed{
		Roots: roots, Editor: editor{r.Text, roots}, Remarks: r.remarks, NewSyntax: neededStandIns || r.keptTags,
	}, nil
}

// reader turns the library's nodes into ours. A node's Start is that of its
// anchor or tag, except that a block collection starts just after them and
// after its colon or dash.
type reader struct {
	locator
	arena    tree.Arena[tree.Node]
	anchored map[*yamlv3.Node]*tree.Node
	budget   int // bounds the members that merge keys copy
	remarks  []syntax.Remark
	// keptTags is set once a tag that is not standard has been read, and taggedScalars once one was a scalar's.
	keptTags, taggedScalars bool
}

// scope is what surrounds a node.
type scope struct {
	depth  int
	flow   bool // inside brackets
	shared bool // inside an anchored value or a merge key
}

func (r *reader) root(y *yamlv3.Node) (*tree.Node, error) {
	root, err := r.value(y, r.offset(y), scope{})
	switch {
	case err != nil:
		return nil, err
	case root.Kind == tree.Null:
		return &tree.Node{Kind: tree.Map, Start: root.Start, End: root.End}, nil
	case root.IsScalar():
		return nil, r.Errorf(root.Start, `expected "key: value" lines but found a lone value; `+
			"put a space after each colon, or store the document in another format, such as properties or text")
	}
	return root, nil
}

// value reads the node that follows the offset from, which ends its colon or dash.
func (r *reader) value(y *yamlv3.Node, from int, in scope) (n *tree.Node, err error) {
	if in.depth > tree.MaxDepth {
		return nil, r.Overrun(tree.TooDeep, from)
	}
	// The library drops the tag "!" without a trace, and with it a value that is only that.
	at := r.offset(y)
	if y.Anchor != "" && r.At(at) == '&' {
		r.checkAnchorEnd(at + len("&") + len(y.Anchor))
		at = r.skip(at + len("&") + len(y.Anchor))
	}
	if r.At(at) == '!' && r.wordEnd(at) == at+1 {
		return nil, r.loneTag(at)
	}
	in.shared = in.shared || y.Anchor != ""
	switch y.Kind {
	case yamlv3.AliasNode:
		return r.alias(y)
	case yamlv3.ScalarNode:
		n, err = r.scalar(y, from, in)
	default:
		n, err = r.collection(y, from, in)
	}
	if err == nil && y.Anchor != "" {
		if r.anchored == nil {
			r.anchored = make(map[*yamlv3.Node]*tree.Node)
		}
		r.anchored[y] = n
	}
	return n, err
}

func (r *reader) alias(y *yamlv3.Node) (*tree.Node, error) {
	start := r.offset(y)
	target := r.anchored[y.Alias]
	if target == nil {
		return nil, r.Errorf(start, "this alias is inside the value that it refers to; remove the cycle")
	}
	if y.Alias.Anchor != y.Value {
		return nil, r.Errorf(start, "this alias has no anchor of the same name; define the anchor first")
	}
	n := r.arena.New(*target)
	n.Name, n.Alias, n.Start, n.End = "", true, start, start+len("*")+len(y.Value)
	return n, nil
}

func (r *reader) scalar(y *yamlv3.Node, from int, in scope) (*tree.Node, error) {
	n := r.arena.New(tree.Node{Kind: tree.String, Text: y.Value, Style: styleOf(y), Start: from, End: from})
	if n.Style == tree.Plain {
		n.Kind = plainKind(y.Value)
		n.Blank = y.Value == "" && y.Style&yamlv3.TaggedStyle == 0
		if n.Blank && y.Anchor == "" {
			return n, nil
		}
	}
	n.Start = r.offset(y)
	content := n.Start
	if n.End = r.skipProperties(n.Start, y); n.End > n.Start {
		content = r.skip(n.End)
	}
	if y.Value != "" || n.Style != tree.Plain {
		n.End = r.scalarEnd(content, n)
	}
	n.Isolated = !in.flow && !in.shared && content == n.Start && r.isIsolated(n)
	if y.Style&yamlv3.TaggedStyle != 0 {
		return n, r.applyTag(n, y.Tag)
	}
	return n, nil
}

// isIsolated reports whether a scalar in block context is within one line. Tabs
// that start the lines after it are legal after some styles only.
func (r *reader) isIsolated(n *tree.Node) bool {
	at := r.LineEnd(n.Start)
	if n.Style == tree.Block || at < n.End {
		return false
	}
	for r.At(at) == ' ' || syntax.IsBreak(r.At(at)) {
		at++
	}
	return r.At(at) != '\t'
}

func (r *reader) collection(y *yamlv3.Node, from int, in scope) (*tree.Node, error) {
	start := r.offset(y)
	n := r.arena.New(tree.Node{Kind: tree.List, Style: tree.Block, Start: from})
	if y.Style&yamlv3.TaggedStyle != 0 {
		if err := r.tagCollection(n, y.Tag, start); err != nil {
			return nil, err
		}
	}
	if n.End = r.skipProperties(start, y); n.End > start {
		n.Start = n.End
	}
	// In [a: 1], a map has no brackets of its own and starts with its key.
	bracketed := y.Style&yamlv3.FlowStyle != 0 && (len(y.Content) == 0 || r.offset(y.Content[0]) > r.skip(n.End)) &&
		r.At(r.skip(n.End)) != '?'
	if y.Style&yamlv3.FlowStyle != 0 {
		n.Style, n.Start, in.flow = tree.Bracketed, start, true
	}
	if bracketed {
		n.End = r.skip(n.End) + 1
	}
	in.depth++
	read := r.items
	if y.Kind == yamlv3.MappingNode {
		n.Kind, read = tree.Map, r.members
	}
	if err := read(n, y.Content, in); err != nil {
		return nil, err
	}
	if bracketed {
		n.End = r.nextEntry(n.End) + 1
	}
	return n, nil
}

// items reads the items of a list, and moves its End past each.
func (r *reader) items(list *tree.Node, content []*yamlv3.Node, in scope) error {
	list.Children = make([]*tree.Node, len(content))
	for i, y := range content {
		head := r.nextEntry(list.End)
		from := head
		if !in.flow {
			from += len("-")
		}
		item, err := r.value(y, min(from, len(r.Text)), in)
		if err != nil {
			return err
		}
		item.Head, list.Children[i], list.End = head, item, item.End
	}
	return nil
}

// members reads the members of a map, and moves its End past each.
func (r *reader) members(m *tree.Node, content []*yamlv3.Node, in scope) error {
	m.Children = make([]*tree.Node, 0, len(content)/2)
	mergeAt := -1
	for pair := range slices.Chunk(content, 2) {
		head, isMerge := r.nextEntry(m.End), pair[0].Tag == "!!merge"
		member, err := r.member(pair[0], pair[1], head, scope{in.depth, in.flow, in.shared || isMerge})
		if err != nil {
			return err
		}
		if isMerge {
			mergeAt = len(m.Children)
		}
		m.Children, m.End = append(m.Children, member), member.End
	}
	if err := r.RefuseDuplicates(m.Children); err != nil || mergeAt < 0 {
		return err
	}
	return r.inherit(m, mergeAt)
}

func (r *reader) member(yKey, yValue *yamlv3.Node, head int, in scope) (*tree.Node, error) {
	from := head
	if r.At(head) == '?' {
		from++
	}
	key, err := r.value(yKey, from, scope{in.depth, true, in.shared})
	if err != nil {
		return nil, err
	}
	if !key.IsScalar() {
		return nil, r.Errorf(head,
			"a key must be a single value, not a %s; put a value that starts with a bracket in quotes", key.Kind)
	}
	from = key.End
	colon := r.skip(from)
	if r.At(colon) == ':' {
		from = colon + 1
	}
	member, err := r.value(yValue, from, in)
	if err != nil {
		return nil, err
	}
	if r.At(colon) != ':' {
		member.Style = tree.Unwritten
		r.remarkOnLoneKey(key, head)
	}
	member.Name, member.Head = key.Text, head
	return member, nil
}

// inherit replaces the merge key of m with the members that it brings. The
// map's own keys win, and then those of the earlier source.
func (r *reader) inherit(m *tree.Node, mergeAt int) error {
	merge := m.Children[mergeAt]
	sources := []*tree.Node{merge}
	if merge.Kind == tree.List {
		sources = merge.Children
	}
	taken := make(map[string]bool, len(m.Children))
	for _, member := range m.Children {
		taken[member.Name] = true
	}
	var inherited []*tree.Node
	for _, source := range sources {
		if source.Kind != tree.Map {
			return r.Errorf(merge.Head,
				"the merge key << takes a map or a list of maps; put it in quotes if it is an ordinary key")
		}
		const perMember = 64
		if r.budget -= perMember * (1 + len(source.Children)); r.budget < 0 {
			return r.Overrun(tree.TooLarge, merge.Head)
		}
		for _, member := range source.Children {
			if !taken[member.Name] {
				taken[member.Name] = true
				copied := r.arena.New(*member)
				copied.Inherited, copied.Head = true, merge.Head
				inherited = append(inherited, copied)
			}
		}
	}
	m.Children = slices.Replace(m.Children, mergeAt, mergeAt+1, inherited...)
	return nil
}
