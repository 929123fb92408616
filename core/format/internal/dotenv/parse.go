// Package dotenv reads and edits .env files: lines of NAME=value, as python-dotenv and Node.js read them.
// The format has no specification. Where those two disagree about a line, it is refused or has a remark.
package dotenv

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Dialect reads a text as one map from names to strings. A name that is written twice is in it twice.
// It never expands $.
var Dialect = syntax.Dialect{Parse: parse, Flat: true, Render: render}

// Expansion matches what python-dotenv fills in, whatever quotes surround it.
var Expansion = regexp.MustCompile(`\$\{[^}:]*(:-[^}]*)?\}`)

type parser struct {
	syntax.Text
	at      int
	remarks []syntax.Remark
}

func parse(text string) (*syntax.Parsed, error) {
	p := parser{Text: syntax.Text(text)}
	root := &tree.Node{Kind: tree.Map, End: len(text)}
	var arena tree.Arena[tree.Node]
	for p.at = p.SkipSpace(0); p.at < len(text); p.at = p.SkipSpace(p.at) {
		entry, err := p.entry()
		if err != nil {
			return nil, err
		}
		root.Children = append(root.Children, arena.New(entry))
	}
	return &syntax.Parsed{Roots: []*tree.Node{root}, Editor: editor{p.Text}, Remarks: p.remarks, NewSyntax: true}, nil
}

// IsName reports whether a .env file can have a variable of that name.
func IsName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-:[]", r)
	})
}

func (p *parser) entry() (n tree.Node, err error) {
	n = tree.Node{Kind: tree.String, Head: p.at}
	name, _, found := strings.Cut(string(p.Text[p.at:p.LineEnd(p.at)]), "=")
	if !found {
		return n, p.Errorf(p.at,
			"expected NAME=value; put quotes around a value of several lines, and # before a comment")
	}
	afterSign := p.at + len(name) + len("=")
	words := strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if len(words) != 1 || !IsName(words[0]) {
		return n, p.Errorf(p.at, "a name has letters, digits and _ . - : alone, and = after it")
	}
	n.Name, n.Start = words[0], p.SkipBlanks(afterSign)
	switch c := p.At(n.Start); {
	case c == '\'' || c == '"':
		err = p.quoted(&n, c)
	case c == '`':
		err = p.Errorf(n.Start, "some readers take ` for a quote and others keep it; use single or double quotes")
	case c == '#' && n.Start > afterSign:
		n.Start, n.End = afterSign, afterSign
	default:
		err = p.bare(&n)
	}
	if Expansion.MatchString(n.Text) {
		const problem = "${...} is kept as it is, as Node.js does; python-dotenv and Compose would fill it in"
		p.remarks = append(p.remarks, syntax.Remark{At: n.Start, Problem: problem})
	}
	p.at = n.End
	return n, err
}

func (p *parser) bare(n *tree.Node) error {
	value, _, commented := strings.Cut(string(p.Text[n.Start:p.LineEnd(n.Start)]), "#")
	n.Text = strings.TrimRight(value, " \t")
	n.End = n.Start + len(n.Text)
	switch {
	case commented && n.Text == value:
		return p.Errorf(n.End, "some readers start a comment at this # and others keep it; "+
			"put quotes around the value, or a space before a comment")
	case strings.TrimSpace(n.Text) != n.Text:
		return p.Errorf(n.Start, "the value starts or ends with an unusual space, "+
			"which some readers drop; remove it, or put quotes around the value")
	}
	return nil
}

// These are the escapes that python-dotenv reads in double quotes. Node.js reads only \n.
const escapeLetters, escapedBytes = `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"

func (p *parser) quoted(n *tree.Node, quote byte) error {
	var value strings.Builder
	doubtful := false
	at := n.Start + 1
	for ; p.At(at) != quote; at++ {
		c := p.At(at)
		escape := strings.IndexByte(escapeLetters, p.At(at+1))
		switch {
		case at == len(p.Text):
			return p.Errorf(n.Start, "these quotes are never closed; close them")
		case c == '\r':
			at, c = p.NextLine(at)-1, '\n'
		case c == '\\' && quote == '"' && escape >= 0:
			at, c = at+1, escapedBytes[escape]
			doubtful = doubtful || c != '\n'
		case c == '\\' && (p.At(at+1) == '\\' || p.At(at+1) == quote):
			doubtful = true
		}
		value.WriteByte(c)
	}
	n.Text, n.End, n.Style = value.String(), at+1, tree.SingleQuoted
	problem := `a backslash in single quotes is kept, as a shell and Node.js do; python-dotenv would read an escape`
	if quote == '"' {
		n.Style = tree.DoubleQuoted
		problem = `a backslash in double quotes starts an escape, as in python-dotenv; to keep it, as in a path, use single quotes`
	}
	if next := p.SkipBlanks(n.End); next < len(p.Text) && !syntax.IsBreak(p.At(next)) && p.At(next) != '#' {
		return p.Errorf(next, "text follows the closing quote; put the whole value in quotes of the other kind")
	}
	if doubtful {
		p.remarks = append(p.remarks, syntax.Remark{At: n.Start, Problem: problem})
	}
	return nil
}
