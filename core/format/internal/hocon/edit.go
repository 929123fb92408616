package hocon

import (
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

func quoteKey(name string) string {
	if syntax.IsBare(name) && name != "include" {
		return name
	}
	return syntax.Quote(name)
}

func newWriter(unit string) *syntax.Writer {
	return &syntax.Writer{
		Key: func(name string) string { return quoteKey(name) + " = " }, Scalar: syntax.Literal, Unit: unit,
	}
}

func inlineValue(n *tree.Node) string {
	w := newWriter("")
	w.Value(n, "")
	return w.String()
}

// render takes a map.
func render(root *tree.Node) string {
	w := newWriter("")
	writeFields(w, root, "")
	return w.String()
}

func writeFields(w *syntax.Writer, n *tree.Node, indent string) {
	for _, member := range n.Children {
		w.WriteString(indent)
		if member.Kind == tree.Map && len(member.Children) > 0 {
			w.WriteString(quoteKey(member.Name) + " {\n")
			writeFields(w, member, indent+"  ")
			w.WriteString(indent + "}")
		} else {
			w.Entry(tree.Map, member, "")
		}
		w.WriteByte('\n')
	}
}

// respell leaves out the quotes if old had none and next is a simple word.
func respell(old, next *tree.Node) string {
	if old.Style == tree.Plain && old.Kind == tree.String && syntax.IsBare(next.Text) && next.Text[0] > '9' &&
		next.Text != "null" && tree.PlainKind(next.Text) == tree.String {
		return next.Text
	}
	return inlineValue(next)
}

type editor struct {
	syntax.Text
	root *expr
}

// written is an expression with the object or array whose entry it is, or ends.
type written struct {
	*expr
	holder *expr
	depth  int // the names between the holder and the expression
}

// holderOf is the node of the holder, given the place of the expression.
func (w written) holderOf(p *tree.Place) *tree.Node {
	for range w.depth {
		p = p.Parent
	}
	return p.Node
}

// definitions lists what is written at a place, without what substitutions bring there.
func (e editor) definitions(p *tree.Place) []written {
	if p.Parent == nil {
		return []written{{expr: e.root}}
	}
	var found []written
	for _, parent := range e.definitions(p.Parent) {
		for _, piece := range pieces(parent.expr) {
			holder, depth := piece, 1
			if piece.form == path {
				holder, depth = parent.holder, parent.depth+1
			}
			for _, child := range piece.children {
				if piece.form == array && child.start == p.Node.Start && p.Parent.Node.Kind == tree.List ||
					piece.form != array && child.name == p.Node.Name && p.Parent.Node.Kind == tree.Map {
					found = append(found, written{child, holder, depth})
				}
			}
		}
	}
	return found
}

func pieces(e *expr) []*expr {
	if e.form == concatenation || e.form == appending {
		return e.children
	}
	return []*expr{e}
}

// winner returns the definition that gives a place its value, if it is written there.
func (e editor) winner(p *tree.Place) (written, bool) {
	definitions := e.definitions(p)
	i := slices.IndexFunc(definitions, func(w written) bool { return w.start == p.Node.Start })
	if i < 0 {
		return written{}, false
	}
	return definitions[i], true
}

func (e editor) Replace(at *tree.Place, value *tree.Node) ([]syntax.Splice, error) {
	if w, ok := e.winner(at); ok {
		return syntax.Put(w.start, w.end, respell(at.Node, value)), nil
	}
	return e.override(at, value)
}

// override defines a place again at the end of the document, with the whole of any list that holds it.
func (e editor) override(at *tree.Place, value *tree.Node) ([]syntax.Splice, error) {
	outer := at
	for p := at; p.Parent != nil; p = p.Parent {
		if p.Parent.Node.Kind == tree.List {
			outer = p.Parent
		}
	}
	if outer.Parent == nil {
		return nil, e.Errorf(at.Node.Start, "the key %q comes from a substitution; edit the text instead", at.Key)
	}
	return e.addField(e.root, syntax.PathTo(outer.Parent, nil, quoteKey), outer.With(at, value)), nil
}

func (e editor) Insert(into *tree.Place, child *tree.Node) ([]syntax.Splice, error) {
	w, ok := e.winner(into)
	if ok && w.form != appending {
		last := pieces(w.expr)[len(pieces(w.expr))-1]
		switch last.form {
		case array:
			return e.brackets(last).Append(inlineValue(child)), nil
		case object:
			return e.addField(last, "", child), nil
		case path:
			return e.addField(w.holder, syntax.PathTo(into, w.holderOf(into), quoteKey), child), nil
		}
	}
	switch {
	case into.InList():
		return e.override(into, into.Node.Plus(child))
	case into.Node.Kind == tree.List:
		key := strings.TrimSuffix(syntax.PathTo(into, nil, quoteKey), ".")
		return e.addEntry(e.root, key+" += "+inlineValue(child)), nil
	default:
		return e.addField(e.root, syntax.PathTo(into, nil, quoteKey), child), nil
	}
}

func (e editor) addField(holder *expr, prefix string, member *tree.Node) []syntax.Splice {
	key, value := syntax.Dotted(member, quoteKey)
	return e.addEntry(holder, prefix+key+" = "+inlineValue(value))
}

func (e editor) addEntry(holder *expr, entry string) []syntax.Splice {
	if holder.style == tree.Bracketed {
		return e.brackets(holder).Append(entry)
	}
	return e.AddAt(len(e.Text), entry)
}

func (e editor) Remove(at *tree.Place) ([]syntax.Splice, error) {
	if _, ok := e.winner(at); !ok {
		return nil, e.Errorf(at.Node.Start,
			"the key %q comes from a substitution; delete it there, or edit the text", at.Key)
	}
	var splices []syntax.Splice
	heads, hides := make(map[*expr][]int), e.hidesAValue(at.Parent)
	for _, w := range e.definitions(at) {
		if w.holder.form == array && w.holder.style != tree.Bracketed {
			return e.removeAppended(at.Parent, w.holder), nil
		}
		if hides && w.depth > 1 {
			key := syntax.PathTo(at.Parent, w.holderOf(at), quoteKey)
			splices = append(splices, syntax.Put(w.head, w.end, strings.TrimSuffix(key, ".")+" {}")...)
		} else {
			heads[w.holder] = append(heads[w.holder], w.head)
		}
	}
	for holder, starts := range heads {
		splices = append(splices, e.brackets(holder).Remove(starts...)...)
	}
	return splices, nil
}

// hidesAValue reports whether p or an ancestor was first something other than
// an object. That would come back if the dotted key that replaced it went.
func (e editor) hidesAValue(p *tree.Place) bool {
	isValue := func(w written) bool { return w.form != object && w.form != path }
	return p.Parent != nil && p.Node.Kind == tree.Map &&
		(slices.ContainsFunc(e.definitions(p), isValue) || e.hidesAValue(p.Parent))
}

// removeAppended removes the += whose item is the given array.
func (e editor) removeAppended(list *tree.Place, item *expr) []syntax.Splice {
	for _, w := range e.definitions(list) {
		if slices.Contains(w.children, item) {
			return e.brackets(w.holder).Remove(w.head)
		}
	}
	return nil
}

func (e editor) brackets(holder *expr) syntax.Brackets {
	b := syntax.Brackets{Text: e.Text, Span: syntax.Span{Start: holder.start, End: holder.end}, LinesPart: true}
	b.Skip = (&scanner{Text: e.Text}).skip
	for _, child := range holder.children {
		b.Entries = append(b.Entries, syntax.Span{Start: child.head, End: child.end})
	}
	return b
}
