package yaml

import (
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

type editor struct {
	syntax.Text
	roots []*tree.Node
}

func (e editor) Replace(at *tree.Place, value *tree.Node) ([]syntax.Splice, error) {
	if shared := firstShared(at); shared != nil && (shared != at || at.Node.Inherited) {
		return e.override(shared, at, value)
	}
	old, flow := at.Node, inFlow(at.Parent)
	if !value.IsScalar() && !flow && hasColon(old) {
		return e.expand(at, value), nil
	}
	properties, content := e.keptProperties(old, value)
	if old.Style == tree.Block && !old.Alias {
		return e.replaceBlock(at, properties, content, value), nil
	}
	w := writer{}
	if value.IsScalar() {
		if old.Alias {
			w.tag(value, " ")
		}
		w.WriteString(spellLike(old, value, flow))
	} else {
		w.inline(value, true)
	}
	text := properties + w.String()
	if !hasColon(old) {
		if !flow {
			return e.AddAfter(old.End, e.indentOf(old.Head)+": "+text), nil
		}
		text = ": " + text
	} else if old.Start == old.End || e.Text[old.Start-1] == ':' {
		text = " " + text
	}
	if e.At(old.End) == '#' {
		text += " "
	}
	return syntax.Put(old.Start, old.End, text), nil
}

// hasColon is false for a key that stands alone, as in {a, b}.
func hasColon(n *tree.Node) bool { return n.Start < n.End || n.Style != tree.Unwritten }

// keptProperties returns the anchor and tag of old that still apply to next,
// and the offset of the content that follows them.
func (e editor) keptProperties(old, next *tree.Node) (kept string, content int) {
	l := locator{Text: e.Text}
	for content = old.Start; content < old.End && (e.At(content) == '&' || e.At(content) == '!'); {
		end := min(l.wordEnd(content), old.End)
		word := string(e.Text[content:end])
		if word[0] == '&' ||
			old.Tag != "" || word == "!!str" || word == "!!binary" ||
			word == "!!float" && next.Kind == tree.Number && plainKind(next.Text) == tree.Number {
			kept += word + " "
		}
		content = l.skip(end)
	}
	return kept, content
}

// expand writes the entries of value as lines, in the place of a null or of empty brackets.
func (e editor) expand(at *tree.Place, value *tree.Node) []syntax.Splice {
	old := at.Node
	properties, _ := e.keptProperties(old, value)
	start := old.Start
	if properties == "" && start < old.End {
		start = e.BlanksBefore(start)
	}
	indent := e.indentOf(old.Head) + e.unit()
	return append(syntax.Put(start, old.End, strings.TrimSpace(properties)),
		e.AddAfter(old.End, e.block(value, indent))...)
}

// replaceBlock replaces a | or > scalar with a | scalar, or with a quoted one
// if it cannot hold the value. A comment on the first line stays there.
func (e editor) replaceBlock(at *tree.Place, properties string, header int, value *tree.Node) []syntax.Splice {
	old := at.Node
	l := locator{Text: e.Text}
	comment := string(e.Text[l.wordEnd(header):e.LineEnd(header)])
	body, endsInBreak := strings.CutSuffix(value.Text, "\n")
	unfit := func(r rune) bool { return r != '\n' && r != '\t' && syntax.NeedsEscape(r) }
	if value.Kind != tree.String || strings.TrimSpace(old.Text) == "" ||
		body == "" || strings.TrimSpace(body) != body ||
		strings.ContainsFunc(body, unfit) ||
		strings.ContainsAny(string(e.Text[header:l.wordEnd(header)]), "123456789") {
		text := spell(value, false, false)
		return syntax.Put(old.Start, old.End, properties+text+comment)
	}
	firstWord := len(e.Text) - len(strings.TrimLeft(string(e.Text[e.LineEnd(header):]), " \r\n"))
	indent := e.indentOf(firstWord)
	text := properties + "|-" + comment
	if endsInBreak {
		text = properties + "|" + comment
	}
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = indent + line
		}
	}
	if endsInBreak && old.End == len(e.Text) {
		lines = append(lines, "")
	}
	return syntax.Put(old.Start, old.End, text+e.Lines("\n"+strings.Join(lines, "\n")))
}

func (e editor) Insert(into *tree.Place, child *tree.Node) ([]syntax.Splice, error) {
	n := into.Node
	added := &tree.Node{Kind: n.Kind, Children: []*tree.Node{child}}
	grown := n.Plus(child)
	if shared := firstShared(into); shared != nil {
		return e.override(shared, into, grown)
	}
	switch {
	case n.Style == tree.Block:
		first := (&locator{Text: e.Text}).skip(n.Start)
		return append(e.closeBlockScalar(n), e.AddAfter(n.End, e.block(added, e.indentOf(first)))...), nil
	case n.Style == tree.Unwritten && n.Start == n.End:
		return e.AddAt(n.Start, e.block(added, "")), nil
	case n.Style == tree.Unwritten:
		return append(syntax.Put(n.Start, n.End, ""), e.AddAfter(n.End, e.block(added, ""))...), nil
	case into.Parent != nil && !inFlow(into.Parent) && e.Text[n.Start:n.End] == "{}" && !e.StartsLine(n.Start):
		return e.expand(into, added), nil
	}
	w := writer{copying: true}
	brackets, ok := e.brackets(n)
	if !ok {
		w.inline(grown, true)
		return syntax.Put(n.Start, n.End, w.String()), nil
	}
	w.flowEntry(n.Kind, child)
	var splices []syntax.Splice
	// A comma would join a colon that has no value.
	if count := len(brackets.Entries); count > 0 {
		if end := brackets.Entries[count-1].End; e.Text[end-1] == ':' && e.SkipSpace(end) > end {
			splices = syntax.Put(end, end, " ")
		}
	}
	return append(splices, brackets.Append(w.String())...), nil
}

// closeBlockScalar keeps the value of a | or > scalar that ends both n and a
// text with no final line break, when a line is added after it.
func (e editor) closeBlockScalar(n *tree.Node) []syntax.Splice {
	scalar, at, header := e.lastBlockScalar(n)
	if scalar == nil || scalar.End != len(e.Text) || strings.HasSuffix(scalar.Text, "\n") {
		return nil
	}
	return syntax.Put(at, at+len(header), strings.NewReplacer("+", "", "-", "").Replace(header)+"-")
}

// lastBlockScalar returns the | or > scalar that n ends in, if any, with the offset and text of its header.
func (e editor) lastBlockScalar(n *tree.Node) (scalar *tree.Node, at int, header string) {
	for len(n.Children) > 0 && !n.Alias && !n.Inherited {
		n = n.Children[len(n.Children)-1]
	}
	if n.Style != tree.Block || n.Alias || n.Inherited || !n.IsScalar() {
		return nil, 0, ""
	}
	_, at = e.keptProperties(n, n)
	return n, at, string(e.Text[at:(&locator{Text: e.Text}).wordEnd(at)])
}

func (e editor) Remove(at *tree.Place) ([]syntax.Splice, error) {
	if shared := firstShared(at); shared != nil && (shared != at || at.Node.Inherited) {
		return nil, e.Errorf(shared.Node.Head,
			"the key %q comes from an alias or a merge key; delete it at its anchor, or edit the text", at.Key)
	}
	n, parent := at.Node, at.Parent.Node
	if parent.Style == tree.Bracketed {
		if brackets, ok := e.brackets(parent); ok {
			return brackets.Remove(n.Head), nil
		}
		return syntax.Put(parent.Start, parent.End, "{}"), nil
	}
	l := locator{Text: e.Text}
	isOnly := l.skip(parent.Start) == n.Head && parent.End == n.End
	if isOnly &&
		(at.Parent.Parent != nil || parent.Kind == tree.List) {
		// With no entry left the parent would be null, which deletes keys in a merge.
		w := writer{}
		w.inline(&tree.Node{Kind: parent.Kind}, true)
		if !e.StartsLine(n.Head) || at.Parent.Parent == nil {
			return syntax.Put(n.Head, n.End, w.String()), nil
		}
		return append(syntax.Put(parent.Start, parent.Start, " "+w.String()), e.RemoveLines(n.Head, n.End)...), nil
	}
	if e.StartsLine(n.Head) {
		end := e.NextLine(n.End)
		// The blank lines after the entry would join a |+ scalar before it.
		if i := slices.Index(parent.Children, n); i > 0 {
			_, _, header := e.lastBlockScalar(parent.Children[i-1])
			for strings.Contains(header, "+") && syntax.IsBreak(e.At(e.SkipBlanks(end))) {
				end = e.NextLine(end)
			}
		}
		return syntax.Put(e.LineStart(n.Head), end, ""), nil
	}
	// The entry shares its line with a dash, which the next entry moves up to.
	return syntax.Put(n.Head, e.SkipBlanks(e.NextLine(n.End)), ""), nil
}

// firstShared returns the outermost of p and its ancestors that is written elsewhere, or nil.
func firstShared(p *tree.Place) (shared *tree.Place) {
	for ; p != nil; p = p.Parent {
		if p.Node.Alias || p.Node.Inherited {
			shared = p
		}
	}
	return shared
}

// override gives shared a value of its own, in which next stands in the place of at.
func (e editor) override(shared, at *tree.Place, next *tree.Node) ([]syntax.Splice, error) {
	next = shared.With(at, next)
	old := shared.Node
	if old.Inherited {
		return e.Insert(shared.Parent, next)
	}
	w := writer{copying: true}
	if old.Kind == tree.List {
		w.inline(next, true)
		return syntax.Put(old.Start, old.End, w.String()), nil
	}
	// The other members go on following the anchor.
	w.tag(old, " ")
	w.WriteString("{<<: " + string(e.Text[old.Start:old.End]))
	for i, member := range next.Children {
		if i >= len(old.Children) || member != old.Children[i] {
			w.WriteString(", ")
			w.flowEntry(tree.Map, member)
		}
	}
	return syntax.Put(old.Start, old.End, w.String()+"}"), nil
}

func inFlow(p *tree.Place) bool { return p.Node.Style == tree.Bracketed }

// brackets describes a flow collection. It fails for the map in [a: 1], which has none.
func (e editor) brackets(n *tree.Node) (syntax.Brackets, bool) {
	_, open := e.keptProperties(n, n)
	b := syntax.Brackets{Text: e.Text, Span: syntax.Span{Start: open, End: n.End}, Entries: syntax.Spans(n)}
	b.Skip = (&locator{Text: e.Text}).skip
	return b, n.Kind == tree.List || e.At(open) == '{'
}

// block writes the entries of n as lines.
func (e editor) block(n *tree.Node, indent string) string {
	w := writer{unit: e.unit(), copying: true}
	w.WriteString(indent)
	w.entries(n, indent)
	return w.String()
}

// indentOf is the indentation that reaches the column of the given offset.
func (e editor) indentOf(at int) string { return strings.Repeat(" ", e.Column(at)) }

// unit is the indentation of the first nested map, or two spaces.
func (e editor) unit() string {
	for _, root := range e.roots {
		for _, n := range root.Children {
			if root.Kind == tree.Map && n.Kind == tree.Map && n.Style == tree.Block && !n.Alias && !n.Inherited {
				return strings.Repeat(" ", max(1, e.Column(e.SkipSpace(n.Start))-e.Column(n.Head)))
			}
		}
	}
	return "  "
}

// AddFirstPart goes below the comments that head the text if a --- or a directive follows them.
func (e editor) AddFirstPart(root *tree.Node) []syntax.Splice {
	lines, first := e.block(root, ""), e.SkipSpace(0)
	switch {
	case e.Has(first, "%"):
		return e.AddAt(first, lines+"\n...")
	case e.Has(first, "---") && (first+len("---") == len(e.Text) || isSpace(e.At(first+len("---")))):
		return e.AddAt(first, lines)
	}
	return e.AddAt(0, lines+"\n---")
}
