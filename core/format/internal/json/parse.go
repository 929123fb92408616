// Package json reads and edits JSON. Unlike encoding/json it keeps the order
// of keys, the text of numbers and the bytes of every value.
package json

import (
	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Dialect reads a blank text as an empty map.
var Dialect = syntax.Dialect{Parse: parse, Render: render}

func parse(text string) ([]*tree.Node, syntax.Editor, error) {
	p := parser{Text: syntax.Text(text)}
	if p.skip(); p.at == len(text) {
		return []*tree.Node{{Kind: tree.Map}}, editor{p.Text}, nil
	}
	if c := p.At(p.at); c != '{' && c != '[' {
		return nil, nil, p.expected("{ or [ to start the document")
	}
	root, err := p.value(0)
	if err != nil {
		return nil, nil, err
	}
	if p.skip(); p.at < len(text) {
		return nil, nil, p.expected("the end of the document; remove what follows its last bracket")
	}
	return []*tree.Node{root}, editor{p.Text}, nil
}

type parser struct {
	syntax.Text
	at    int
	arena tree.Arena[tree.Node]
}

// skip passes space, and returns the byte after it.
func (p *parser) skip() byte {
	for {
		if c := p.At(p.at); c != ' ' && c != '\t' && !syntax.IsBreak(c) {
			return c
		}
		p.at++
	}
}

func (p *parser) expected(what string) error {
	if p.IsComment(p.at) || p.Has(p.at, "/*") {
		return p.Errorf(p.at, "JSON has no comments; remove this one, or store the document as HOCON or YAML")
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
		return p.expected("a value; put text in double quotes, and no comma after the last item")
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
		return nil, p.expected("a key in double quotes; put no comma after the last member")
	}
	head := p.at
	name, end, err := p.Unquote(head)
	if err != nil {
		return nil, err
	}
	if p.at = end; p.skip() != ':' {
		return nil, p.expected("a colon after the key")
	}
	p.at++
	n, err := p.value(depth)
	n.Name, n.Head = name, head
	return n, err
}
