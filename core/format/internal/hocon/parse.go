// Package hocon reads and edits HOCON. Substitutions resolve within the
// document alone, and include is refused.
package hocon

import (
	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Dialect reads a text into the tree that it resolves to.
var Dialect = syntax.Dialect{Parse: parse, Render: render, Probe: "k=", Respell: respell}

type form uint8

const (
	literal form = iota
	gap          // the space between two pieces of a concatenation
	object
	path // the object that a dotted key implies, with its one field
	array
	substitution
	concatenation
	appending // key += item, as the concatenation that it stands for
)

// expr is a value as it is written. One that is a field of an object has a name.
type expr struct {
	form     form
	kind     tree.Kind
	style    tree.Style
	optional bool // ${?...}
	busy     bool // being evaluated

	name     string
	text     string
	children []*expr
	target   []string // the path of a substitution

	head, start, end int

	result *value
}

func parse(text string) (*syntax.Parsed, error) {
	p := parser{scanner: scanner{Text: syntax.Text(text)}}
	root, err := p.document()
	if err != nil {
		return nil, err
	}
	resolved, err := resolve(p.Text, root, p.substitutes)
	if err != nil {
		return nil, err
	}
	return &syntax.Parsed{Roots: []*tree.Node{resolved}, Editor: editor{p.Text, root}}, nil
}

type parser struct {
	scanner
	arena       tree.Arena[expr]
	keys        []string // the path of the field in hand
	arrays      int      // how many arrays surround it
	substitutes bool
}

func (p *parser) document() (*expr, error) {
	if err := p.refuseLoneReturn(); err != nil {
		return nil, err
	}
	p.at = p.skip(0)
	if c := p.At(p.at); c != '{' && c != '[' {
		root := p.arena.New(expr{form: object, end: len(p.Text)})
		return root, p.entries(root, 0)
	}
	root, err := p.piece()
	if err != nil {
		return nil, err
	}
	if p.at = p.skip(p.at); p.at < len(p.Text) {
		return nil, p.Errorf(p.at, "expected the end of the document; move what follows inside its brackets")
	}
	return root, nil
}

// entries reads the fields or items of e, up to closer. The closer 0 is the end of the text.
func (p *parser) entries(e *expr, closer byte) error {
	if len(p.keys)+p.arrays > tree.MaxDepth {
		return p.Overrun(tree.TooDeep, p.at)
	}
	for p.at = p.skip(p.at); p.At(p.at) != closer; {
		if p.at == len(p.Text) {
			return p.Errorf(e.start, "this bracket is never closed; add %c", closer)
		}
		read := p.value
		if e.form == object {
			read = p.field
		}
		child, err := read()
		if err != nil {
			return err
		}
		e.children = append(e.children, child)
		endsLine := p.At(p.at) == '\n' || p.IsComment(p.at)
		p.at = p.skip(p.at)
		switch {
		case p.At(p.at) == ',':
			p.at = p.skip(p.at + 1)
		case !endsLine && p.At(p.at) != closer && p.at < len(p.Text):
			return p.unexpected("a comma or a new line")
		}
	}
	return nil
}

func (p *parser) field() (*expr, error) {
	head, outer := p.at, len(p.keys)
	if p.Text[head:p.wordEnd(head)] == "include" {
		return nil, p.Errorf(head, "include is not supported, because a document cannot read files or URLs; "+
			`paste the settings in or merge profiles, and write "include" in quotes if it is a key`)
	}
	var err error
	if p.keys, err = p.path(p.keys); err != nil {
		return nil, err
	}
	var e *expr
	p.at = p.skip(p.at)
	switch {
	case p.Has(p.at, "+="):
		e, err = p.appended()
	case p.At(p.at) == '=' || p.At(p.at) == ':':
		p.at = p.skip(p.at + 1)
		fallthrough
	case p.At(p.at) == '{':
		e, err = p.value()
	default:
		err = p.Errorf(head,
			"this key has no value; write key = value, with quotes around a key that has special characters")
	}
	if err != nil {
		return nil, err
	}
	for i := len(p.keys) - 1; ; i-- {
		e.name, e.head = p.keys[i], head
		if i == outer {
			p.keys = p.keys[:outer]
			return e, nil
		}
		e = p.arena.New(expr{form: path, children: []*expr{e}, start: head, end: e.end})
	}
}

// appended reads "+= item", which stands for "= ${?key} [item]".
func (p *parser) appended() (*expr, error) {
	if p.arrays > 0 {
		return nil, p.Errorf(p.at, "+= cannot be used inside a list; write the whole value")
	}
	start := p.at
	earlier := p.arena.New(expr{
		form: substitution, optional: true, target: append([]string(nil), p.keys...), start: start,
	})
	p.at, p.substitutes = p.skip(p.at+len("+=")), true
	p.arrays++
	item, err := p.value()
	p.arrays--
	if err != nil {
		return nil, err
	}
	list := p.arena.New(expr{form: array, children: []*expr{item}, start: item.start, end: item.end})
	return p.arena.New(expr{form: appending, children: []*expr{earlier, list}, start: start, end: item.end}), nil
}

// value reads the pieces that stand side by side on one line, and the blanks after them.
func (p *parser) value() (*expr, error) {
	first, err := p.piece()
	if err != nil {
		return nil, err
	}
	whole, kind := first, first.writtenKind()
	for {
		end := p.at
		p.at = p.blanksEnd(end)
		if !p.startsPiece() {
			whole.head, whole.end = whole.start, end
			return whole, nil
		}
		if whole == first {
			whole = p.arena.New(expr{form: concatenation, children: []*expr{first}, start: first.start})
		}
		if p.at > end {
			whole.children = append(whole.children,
				p.arena.New(expr{form: gap, kind: tree.String, text: string(p.Text[end:p.at])}))
		}
		next, err := p.piece()
		if err != nil {
			return nil, err
		}
		if err := checkJoin(p.Text, kind, next.writtenKind(), next); err != nil {
			return nil, err
		}
		whole.children, kind = append(whole.children, next), max(kind, next.writtenKind())
	}
}

// writtenKind is the type of a piece as far as its syntax tells, and otherwise Null.
func (e *expr) writtenKind() tree.Kind {
	return [...]tree.Kind{literal: tree.String, array: tree.List, object: tree.Map, substitution: tree.Null}[e.form]
}

// checkJoin refuses a piece of one type after a piece of another. Null stands for any type.
func checkJoin(text syntax.Text, before, kind tree.Kind, piece *expr) error {
	if before == kind || before == tree.Null || kind == tree.Null {
		return nil
	}
	return text.Errorf(piece.start,
		"a %s cannot be joined to a %s; put a comma or a new line between them, or the text in double quotes",
		kind, before)
}

func (p *parser) startsPiece() bool {
	c := p.At(p.at)
	return c == '"' || c == '{' || c == '[' || p.Has(p.at, "${") || p.wordEnd(p.at) > p.at
}

func (p *parser) piece() (e *expr, err error) {
	if !p.startsPiece() {
		return nil, p.unexpected("a value")
	}
	e = p.arena.New(expr{kind: tree.String, start: p.at})
	switch p.Text[p.at] {
	case '{':
		e.form, e.style = object, tree.Bracketed
		p.at++
		err = p.entries(e, '}')
		p.at++
	case '[':
		e.form, e.style = array, tree.Bracketed
		p.at++
		p.arrays++
		err = p.entries(e, ']')
		p.arrays--
		p.at++
	case '$':
		err = p.substitution(e)
	case '"':
		e.text, e.style, err = p.quoted()
	default:
		e.text, e.style = p.word(), tree.Plain
		e.kind = tree.PlainKind(e.text)
		if e.text == "null" {
			e.kind = tree.Null
		}
	}
	e.end = p.at
	return e, err
}

func (p *parser) substitution(e *expr) (err error) {
	p.at += len("${")
	if e.optional = p.At(p.at) == '?'; e.optional {
		p.at++
	}
	e.form, p.substitutes, p.at = substitution, true, p.blanksEnd(p.at)
	if e.target, err = p.path(nil); err != nil {
		return err
	}
	if p.At(p.at) != '}' {
		return p.Errorf(e.start,
			"a substitution holds one key and has no default; to keep ${...} as text, put it in double quotes")
	}
	p.at++
	return nil
}
