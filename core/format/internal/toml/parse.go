// Package toml reads TOML with the parser of pelletier/go-toml, and edits it in place.
//
// It applies the rules on defining tables itself, because the library's decoder
// compares every key with all earlier ones, and keeps neither order nor positions.
package toml

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	gotoml "github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Dialect reads dates, times, inf and nan as strings, and integers in decimal.
var Dialect = syntax.Dialect{Parse: parse, Render: render, Probe: "k=", Respell: respell}

// origin is how a table came to be, which decides what may be added to it.
type origin uint8

const (
	implied origin = iota // by the header of a table under it
	headed                // by a header of its own, or as the root
	dotted                // by a dotted key
	inline
)

type table struct {
	node    *tree.Node
	origin  origin
	members map[string]*tree.Node

	// owner is the table that the keys of this one are written in: itself, unless it is dotted.
	owner *table
	// entries are the "key = value" that are written in this table or, if it is dotted, that reach it.
	entries []syntax.Span
}

type reader struct {
	syntax.Text
	parser unstable.Parser
	arena  tree.Arena[tree.Node]
	tables map[*tree.Node]*table
}

func parse(text string) (*syntax.Parsed, error) {
	r := &reader{Text: syntax.Text(text), tables: make(map[*tree.Node]*table)}
	r.parser.Reset([]byte(text))
	root := r.newTable(headed, 0)
	for section := root; r.parser.NextExpression(); {
		var err error
		if expression := r.parser.Expression(); expression.Kind == unstable.KeyValue {
			err = r.keyValue(section, expression, 0)
		} else {
			section, err = r.header(root, expression)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := r.parser.Error(); err != nil {
		return nil, r.explain(err)
	}
	return &syntax.Parsed{Roots: []*tree.Node{root.node}, Editor: editor{r.Text, r.tables}}, nil
}

// quotedCharacter matches where a message of the library shows a character of the text.
var quotedCharacter = regexp.MustCompile(`(:| but got)? U\+[0-9A-F]+( '.')?`)

func (r *reader) explain(err error) error {
	var fault *unstable.ParserError
	if !errors.As(err, &fault) {
		return syntax.Errorf("%v", err)
	}
	at := len(r.Text)
	if len(fault.Highlight) > 0 {
		at = int(r.parser.Range(fault.Highlight).Offset)
	}
	return r.Errorf(at, "%s; write key = value, with text in quotes",
		quotedCharacter.ReplaceAllString(fault.Message, ""))
}

func (r *reader) newTable(o origin, head int) *table {
	t := &table{
		node: r.arena.New(tree.Node{Kind: tree.Map, Style: tree.Block, Head: head, Start: head, End: head}), origin: o,
	}
	t.owner, r.tables[t.node] = t, t
	return t
}

func (t *table) add(name string, n *tree.Node) {
	if t.members == nil {
		t.members = make(map[string]*tree.Node)
	}
	n.Name, t.members[name] = name, n
	t.node.Children = append(t.node.Children, n)
}

func (r *reader) redefined(first *tree.Node, at int) error {
	return r.Errorf(at, "the key %q is on line %d and again on line %d; define it in one place",
		first.Name, r.Line(first.Head), r.Line(at))
}

func isTableArray(n *tree.Node) bool { return n.Kind == tree.List && n.Style == tree.Block }

// header opens the table of a [header] or a [[header]].
func (r *reader) header(t *table, expression *unstable.Node) (*table, error) {
	at := r.SkipBlanks(r.LineStart(int(expression.Child().Raw.Offset)))
	depth := 0
	for keys := expression.Key(); keys.Next(); depth++ {
		if depth > tree.MaxDepth {
			return nil, r.Overrun(tree.TooDeep, at)
		}
		name := r.data(keys.Node())
		member := t.members[name]
		next := r.tables[member]
		switch isLast := keys.IsLast(); {
		case isLast && expression.Kind == unstable.ArrayTable:
			if member == nil {
				member = r.arena.New(tree.Node{Kind: tree.List, Style: tree.Block, Head: at})
				t.add(name, member)
			} else if !isTableArray(member) {
				return nil, r.redefined(member, at)
			}
			next = r.newTable(implied, at)
			member.Children = append(member.Children, next.node)
		case member == nil:
			next = r.newTable(implied, at)
			t.add(name, next.node)
		case !isLast && isTableArray(member):
			next = r.tables[member.Children[len(member.Children)-1]]
		case next == nil || next.origin == inline || isLast && next.origin != implied:
			return nil, r.redefined(member, at)
		}
		t = next
	}
	t.origin, t.node.Head, t.node.End = headed, at, r.LineEnd(at)
	return t, nil
}

func (r *reader) keyValue(t *table, expression *unstable.Node, depth int) error {
	entry := span(expression)
	owner, keys := t, expression.Key()
	for keys.Next() && !keys.IsLast() {
		t.entries = append(t.entries, entry)
		name := r.data(keys.Node())
		member := t.members[name]
		next := r.tables[member]
		if depth++; depth > tree.MaxDepth {
			return r.Overrun(tree.TooDeep, entry.Start)
		} else if member == nil {
			next = r.newTable(dotted, entry.Start)
			next.owner = owner
			t.add(name, next.node)
		} else if next == nil || next.origin != dotted {
			return r.redefined(member, entry.Start)
		}
		t = next
	}
	t.entries = append(t.entries, entry)
	name, key := r.data(keys.Node()), span(keys.Node())
	if member := t.members[name]; member != nil {
		return r.redefined(member, entry.Start)
	}
	n, err := r.value(expression.Value(), r.SkipBlanks(r.SkipBlanks(key.End)+len("=")), depth+1)
	if err != nil {
		return err
	}
	n.Head = entry.Start
	n.Isolated = owner.origin == headed && n.IsScalar() && n.Style != tree.Block
	t.add(name, n)
	return nil
}

func span(n *unstable.Node) syntax.Span {
	return syntax.Span{Start: int(n.Raw.Offset), End: int(n.Raw.Offset + n.Raw.Length)}
}

// data is the content of a key or a scalar, shared with the text where it can be.
func (r *reader) data(n *unstable.Node) string {
	s := span(n)
	raw := string(r.Text[s.Start:s.End])
	if len(raw) == len(n.Data)+len(`""`) {
		raw = raw[1 : len(raw)-1]
	}
	if raw == string(n.Data) {
		return raw
	}
	return string(n.Data)
}

// value reads the value that starts at the given offset. The library has no offsets for collections.
func (r *reader) value(v *unstable.Node, start, depth int) (*tree.Node, error) {
	if v.Kind != unstable.Array && v.Kind != unstable.InlineTable {
		return r.scalar(v)
	}
	if depth > tree.MaxDepth {
		return nil, r.Overrun(tree.TooDeep, start)
	}
	var t *table
	n := &tree.Node{Kind: tree.List, Head: start, Start: start}
	if v.Kind == unstable.InlineTable {
		t = r.newTable(inline, start)
		n = t.node
	}
	at := r.SkipSpace(start + 1)
	for children := v.Children(); children.Next(); {
		if t != nil {
			if err := r.keyValue(t, children.Node(), depth); err != nil {
				return nil, err
			}
			at = span(children.Node()).End
		} else {
			item, err := r.value(children.Node(), at, depth+1)
			if err != nil {
				return nil, err
			}
			n.Children, at = append(n.Children, item), item.End
		}
		if at = r.SkipSpace(at); r.At(at) == ',' {
			at = r.SkipSpace(at + 1)
		}
	}
	n.Style, n.End = tree.Bracketed, at+1
	return n, nil
}

func (r *reader) scalar(v *unstable.Node) (*tree.Node, error) {
	s := span(v)
	n := r.arena.New(tree.Node{
		Kind: tree.String, Style: tree.Plain, Text: r.data(v), Head: s.Start, Start: s.Start, End: s.End,
	})
	switch v.Kind {
	case unstable.String:
		n.Style = tree.DoubleQuoted
		if r.Has(s.Start, `"""`) || r.Has(s.Start, "'''") {
			// A file reads the same whichever line ends it was saved with.
			n.Style = tree.Block
			if literal := string(r.Text[s.Start:s.End]); strings.Contains(literal, "\r\n") {
				var again struct{ Value string }
				err := gotoml.Unmarshal([]byte("Value="+strings.ReplaceAll(literal, "\r\n", "\n")), &again)
				n.Text = again.Value
				return n, err
			}
		} else if r.At(s.Start) == '\'' {
			n.Style = tree.SingleQuoted
		}
	case unstable.Bool:
		n.Kind = tree.Bool
	case unstable.Integer, unstable.Float:
		if strings.HasSuffix(n.Text, "inf") || strings.HasSuffix(n.Text, "nan") {
			break
		}
		n.Kind, n.Text = tree.Number, strings.TrimPrefix(strings.ReplaceAll(n.Text, "_", ""), "+")
		if integer, err := strconv.ParseInt(n.Text, 0, 64); err == nil && !tree.IsNumber(n.Text) {
			n.Text = strconv.FormatInt(integer, 10)
		}
		if !fits(n.Text) {
			return nil, r.Errorf(s.Start, "this number does not fit in 64 bits; put it in quotes")
		}
	default:
		if !isDateTime(n.Text) {
			return nil, r.Errorf(s.Start, "this is not a valid date or time; correct it, or put it in quotes")
		}
	}
	return n, nil
}

// fits reports whether text is a JSON number that TOML can hold.
func fits(text string) bool {
	var err error
	if strings.ContainsAny(text, ".eE") {
		_, err = strconv.ParseFloat(text, 64)
	} else {
		_, err = strconv.ParseInt(text, 10, 64)
	}
	return err == nil && tree.IsNumber(text)
}

func isDateTime(text string) bool {
	if strings.Trim(text, "0123456789:.+-TtZz ") != "" ||
		strings.TrimSpace(text) != text || tree.IsNumber(strings.TrimPrefix(text, "+")) {
		return false
	}
	var decoded map[string]any
	return gotoml.Unmarshal([]byte("k="+text), &decoded) == nil
}
