package toml

import (
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

func quoteKey(name string) string {
	if syntax.IsBare(name) {
		return name
	}
	return syntax.Quote(name)
}

func literal(n *tree.Node) string {
	if n.Kind == tree.Number && !fits(n.Text) {
		return syntax.Quote(n.Text)
	}
	return syntax.Literal(n)
}

func inlineValue(n *tree.Node) string {
	w := syntax.Writer{Key: func(name string) string { return quoteKey(name) + " = " }, Scalar: literal}
	w.Value(n, "")
	return w.String()
}

func entry(member *tree.Node) string {
	key, value := syntax.Dotted(member, quoteKey)
	return key + " = " + inlineValue(value)
}

// render takes a map without nulls, which TOML does not have.
func render(root *tree.Node) string {
	var out strings.Builder
	writeTable(&out, root, "")
	return out.String()
}

// writeTable keeps the order of members, so only the maps after its last value get headers.
func writeTable(out *strings.Builder, n *tree.Node, path string) {
	headed := len(n.Children)
	for headed > 0 && n.Children[headed-1].Kind == tree.Map {
		headed--
	}
	if path != "" && (headed > 0 || len(n.Children) == 0) {
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
		out.WriteString("[" + strings.TrimSuffix(path, ".") + "]\n")
	}
	writeDotted(out, n.Children[:headed], "")
	for _, member := range n.Children[headed:] {
		writeTable(out, member, path+quoteKey(member.Name)+".")
	}
}

func writeDotted(out *strings.Builder, members []*tree.Node, prefix string) {
	for _, member := range members {
		if member.Kind == tree.Map && len(member.Children) > 0 {
			writeDotted(out, member.Children, prefix+quoteKey(member.Name)+".")
		} else {
			out.WriteString(prefix + entry(member) + "\n")
		}
	}
}

// respell keeps single quotes where it can, and a date stays one if the new text is one.
func respell(old, next *tree.Node) string {
	switch {
	case old.Style == tree.SingleQuoted && !strings.Contains(next.Text, "'") &&
		!strings.ContainsFunc(next.Text, syntax.NeedsEscape):
		return "'" + next.Text + "'"
	case old.Style == tree.Plain && next.Kind == tree.String && isDateTime(next.Text) && isDateTime(old.Text):
		return next.Text
	case old.Style == tree.Plain && slices.Contains([]string{"inf", "+inf", "-inf", "nan"}, next.Text):
		return next.Text
	case old.Style == tree.Plain && old.Kind == tree.String && fits(next.Text) && !isDateTime(old.Text):
		return next.Text // inf and nan are floats to TOML, and give way to a number
	default:
		return literal(next)
	}
}

type editor struct {
	syntax.Text
	tables map[*tree.Node]*table
}

func (e editor) Replace(at *tree.Place, value *tree.Node) ([]syntax.Splice, error) {
	return syntax.Put(at.Node.Start, at.Node.End, respell(at.Node, value)), nil
}

func (e editor) Insert(into *tree.Place, child *tree.Node) ([]syntax.Splice, error) {
	n := into.Node
	header := strings.TrimSuffix(syntax.PathTo(into, nil, quoteKey), ".")
	if isTableArray(n) {
		if child.Kind != tree.Map {
			return nil, e.Errorf(n.Head, "the items of %q are tables; set a key inside the new item", into.Key)
		}
		return e.AddAfter(lastOffset(n), "\n[["+header+"]]\n"+entry(child.Children[0])), nil
	}
	if n.Kind == tree.List {
		return e.brackets(n, syntax.Spans(n)).Append(inlineValue(child)), nil
	}
	t := e.tables[n]
	line := syntax.PathTo(into, t.owner.node, quoteKey) + entry(child)
	switch {
	case t.owner.origin == inline:
		return e.brackets(t.owner.node, t.owner.entries).Append(line), nil
	case len(t.entries) > 0:
		last := t.entries[len(t.entries)-1]
		return e.AddAfter(last.End, e.Indent(last.Start)+line), nil
	case t.origin == implied:
		return e.addBefore(n.Start, "["+header+"]\n"+line), nil
	case into.Parent != nil:
		return e.AddAfter(n.End, e.Indent(n.Head)+line), nil
	case len(n.Children) > 0:
		return e.addBefore(e.SkipSpace(0), line), nil
	default:
		return e.AddAt(len(e.Text), line), nil
	}
}

// addBefore inserts lines above a header and the comment that leads to it.
func (e editor) addBefore(header int, lines string) []syntax.Splice {
	at := e.LineStart(header)
	for at > 0 {
		above := e.LineStart(len(strings.TrimSuffix(string(e.Text[:at-1]), "\r")))
		if e.At(e.SkipBlanks(above)) != '#' || above == 0 {
			break
		}
		at = above
	}
	return e.AddAt(at, lines+"\n")
}

func lastOffset(n *tree.Node) int {
	last := n.End
	for _, child := range n.Children {
		last = max(last, lastOffset(child))
	}
	return last
}

func (e editor) Remove(at *tree.Place) ([]syntax.Splice, error) {
	n, parent := at.Node, at.Parent.Node
	if parent.Kind == tree.List && !isTableArray(parent) {
		return e.brackets(parent, syntax.Spans(parent)).Remove(n.Head), nil
	}
	if t := e.tables[parent]; t != nil && t.owner.origin == inline {
		return e.brackets(t.owner.node, t.owner.entries).Remove(n.Head), nil
	}
	return e.RemoveLines(n.Head, n.End), nil
}

func (e editor) brackets(n *tree.Node, entries []syntax.Span) syntax.Brackets {
	return syntax.Brackets{
		Text: e.Text, Span: syntax.Span{Start: n.Start, End: n.End}, Entries: entries, Skip: e.SkipSpace,
	}
}
