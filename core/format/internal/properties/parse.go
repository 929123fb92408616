// Package properties reads and edits the format of java.util.Properties.
package properties

import (
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Dialect reads each part of a text as a map from flat keys to strings. A key that is
// written twice is in it twice.
var Dialect = syntax.Dialect{Parse: parse, Flat: true, Render: render, Probe: "k=", Respell: respell}

func parse(text string) (*syntax.Parsed, error) {
	s := scanner{Text: syntax.Text(text)}
	var entries []*tree.Node
	var dividers []divider
	var arena tree.Arena[tree.Node]
	for {
		s.skipBlanks()
		switch c := s.At(s.at); {
		case s.at == len(text):
			roots, remarks := split(s.Text, entries, dividers)
			return &syntax.Parsed{Roots: roots, Editor: editor{s.Text, roots}, Remarks: remarks}, nil
		case isCommentMark(c) || syntax.IsBreak(c):
			if isDivider(s.Text, s.at) {
				dividers = append(dividers, divider{at: s.at, entriesBefore: len(entries)})
			}
			s.at = s.NextLine(s.at)
		default:
			entry, err := s.entry()
			if err != nil {
				return nil, err
			}
			entries = append(entries, arena.New(entry))
		}
	}
}

type scanner struct {
	syntax.Text
	at int

	dangling bool // the text ends in a backslash that continues nothing
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\f' }

func isCommentMark(c byte) bool { return c == '#' || c == '!' }

func isSeparator(c byte) bool { return c == '=' || c == ':' }

// continues reports whether a backslash joins this line to the next.
func (s *scanner) continues() bool {
	return s.At(s.at) == '\\' && (s.at+1 == len(s.Text) || syntax.IsBreak(s.Text[s.at+1]))
}

// skipBlanks passes blanks, and the line breaks that are escaped.
func (s *scanner) skipBlanks() {
	for {
		switch {
		case isBlank(s.At(s.at)):
			s.at++
		case s.continues():
			s.dangling = s.at+1 == len(s.Text)
			s.at = s.NextLine(s.at)
		default:
			return
		}
	}
}

// entry reads a key and its value, which is isolated if a separator stands
// between the two.
func (s *scanner) entry() (n tree.Node, err error) {
	n = tree.Node{Kind: tree.String, Head: s.at}
	if n.Name, err = s.word(endsKey); err != nil {
		return n, err
	}
	s.skipBlanks()
	if isSeparator(s.At(s.at)) {
		s.at++
		s.skipBlanks()
		n.Isolated = true
	}
	n.Start = s.at
	if s.dangling {
		n.Start--
	}
	n.Text, err = s.word(nil)
	n.End = s.at
	return n, err
}

func endsKey(c byte) bool { return isBlank(c) || isSeparator(c) }

// word reads to the end of the line or, if ends is given, to the first byte that it accepts.
func (s *scanner) word(ends func(byte) bool) (string, error) {
	var out strings.Builder
	start := s.at
	for s.at < len(s.Text) {
		c := s.Text[s.at]
		if syntax.IsBreak(c) || ends != nil && ends(c) {
			break
		}
		if c != '\\' {
			s.at++
			continue
		}
		out.WriteString(string(s.Text[start:s.at]))
		if err := s.escape(&out); err != nil {
			return "", err
		}
		start = s.at
	}
	if out.Len() == 0 {
		return string(s.Text[start:s.at]), nil
	}
	out.WriteString(string(s.Text[start:s.at]))
	return out.String(), nil
}

func (s *scanner) escape(out *strings.Builder) error {
	if s.continues() {
		s.skipBlanks()
		return nil
	}
	c := s.Text[s.at+1]
	if c == 'u' {
		return s.unicodeEscape(out)
	}
	if i := strings.IndexByte("tnrf", c); i >= 0 {
		c = "\t\n\r\f"[i]
	}
	out.WriteByte(c)
	s.at += 2
	return nil
}

// unicodeEscape reads \uXXXX, which may be continued across lines at any point.
func (s *scanner) unicodeEscape(out *strings.Builder) error {
	start := s.at
	var joined [len(`\uXXXX\uXXXX`)]byte
	for i := 0; i < len(joined) && s.at < len(s.Text); i++ {
		if s.continues() {
			s.skipBlanks()
		}
		joined[i] = s.At(s.at)
		s.at++
		if r, length := syntax.UnicodeEscape(string(joined[:i+1])); length > 0 {
			out.WriteRune(r)
			return nil
		}
	}
	return s.Errorf(start, "%s", syntax.BadUnicodeEscape)
}
