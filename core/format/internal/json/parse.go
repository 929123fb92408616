// Package json reads and edits JSON. Unlike encoding/json it keeps the order
// of keys, the text of numbers and the bytes of every value. It also takes the
// comments and last commas that .NET and editors write.
package json

import (
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Dialect reads a blank text as an empty map.
var Dialect = syntax.Dialect{Parse: parse, Render: render}

func parse(text string) (*syntax.Parsed, error) {
	p := parser{Text: syntax.Text(text)}
	p.skip()
	if p.at == len(text) {
		return p.parsed(&tree.Node{Kind: tree.Map}), nil
	}
	if c := p.At(p.at); c != '{' && c != '[' {
		return nil, p.expected("{ or [ to start the document")
	}
	root, err := p.value(0)
	if err != nil {
		return nil, err
	}
	p.skip()
	if p.at < len(text) {
		return nil, p.expected("the end of the document; remove what follows its last bracket")
	}
	return p.parsed(root), nil
}

type parser struct {
	syntax.Text
	at    int
	arena tree.Arena[tree.Node]
	// relaxed is set once a comment or a last comma has been read.
	relaxed bool
}

func (p *parser) parsed(root *tree.Node) *syntax.Parsed {
	return &syntax.Parsed{Roots: []*tree.Node{root}, Editor: editor{p.Text}, NewSyntax: p.relaxed}
}

// skip passes space and comments, and returns the byte after them.
func (p *parser) skip() byte {
	for {
		c := p.At(p.at)
		switch {
		case c == ' ' || c == '\t' || syntax.IsBreak(c):
			p.at++
		case c == '/' && commentEnd(p.Text, p.at) > p.at:
			p.at, p.relaxed = commentEnd(p.Text, p.at), true
		default:
			return c
		}
	}
}

// commentEnd is the end of the comment that starts at an offset.
// It is that offset if none does, or if it is never closed.
func commentEnd(text syntax.Text, at int) int {
	if text.Has(at, "//") {
		return text.LineEnd(at)
	}
	if text.Has(at, "/*") {
		if comment, _, closed := strings.Cut(string(text[at+len("/*"):]), "*/"); closed {
			return at + len("/*") + len(comment) + len("*/")
		}
	}
	return at
}

func (p *parser) expected(what string) error {
	switch {
	case p.Has(p.at, "/*"):
		return p.Errorf(p.at, "this comment is never closed; add */")
	case p.Has(p.at, "#"):
		return p.Errorf(p.at, "a comment in JSON starts with //, not #")
	}
	return p.Errorf(p.at, "expected %s", what)
}

func (p *parser) value(depth int) (n *tree.Node, err error) {
	c := p.skip()
	n = p.arena.New(tree.Node{Style: tree.Plain, Head: p.at, Start: p.at})
	switch c {
	case '{':
		n.Kind = tree.Map
		if err = p.entries(n, '}', depth); err == nil {
			err = p.RefuseDuplicates(n.Children)
		}
	case '[':
		n.Kind = tree.List
		err = p.entries(n, ']', depth)
	case '"':
		n.Kind, n.Style = tree.String, tree.DoubleQuoted
		n.Text, p.at, err = p.Unquote(p.at)
	default:
		err = p.word(n)
	}
	n.End = p.at
	return n, err
}

func (p *parser) word(n *tree.Node) error {
	length := tree.NumberLength(string(p.Text[p.at:]))
	switch {
	case length > 0:
		n.Kind = tree.Number
	case p.Has(p.at, "true"):
		n.Kind, length = tree.Bool, len("true")
	case p.Has(p.at, "false"):
		n.Kind, length = tree.Bool, len("false")
	case p.Has(p.at, "null"):
		n.Kind, length = tree.Null, len("null")
	default:
		return p.expected("a value; put text in double quotes")
	}
	n.Text = string(p.Text[p.at : p.at+length])
	p.at += length
	return nil
}

func (p *parser) entries(n *tree.Node, closer byte, depth int) error {
	if depth > tree.MaxDepth {
		return p.Overrun(tree.TooDeep, p.at)
	}
	n.Style = tree.Bracketed
	for p.at++; p.skip() != closer; {
		if p.at == len(p.Text) {
			return p.Errorf(n.Start, "this bracket is never closed; add %c", closer)
		}
		if len(n.Children) > 0 {
			if p.skip() != ',' {
				return p.expected("a comma or " + string(closer))
			}
			p.at++
			if p.skip() == closer {
				p.relaxed = true
				break
			}
		}
		read := p.value
		if n.Kind == tree.Map {
			read = p.member
		}
		child, err := read(depth + 1)
		if err != nil {
			return err
		}
		n.Children = append(n.Children, child)
	}
	p.at++
	return nil
}

func (p *parser) member(depth int) (*tree.Node, error) {
	if p.skip() != '"' {
		return nil, p.expected("a key in double quotes")
	}
	head := p.at
	name, end, err := p.Unquote(head)
	if err != nil {
		return nil, err
	}
	p.at = end
	if p.skip() != ':' {
		return nil, p.expected("a colon after the key")
	}
	p.at++
	n, err := p.value(depth)
	n.Name, n.Head = name, head
	return n, err
}
