package yaml

import (
	"strings"
	"unicode/utf8"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// locator finds the bytes of nodes, for which the library gives only the line
// and column at which they start.
type locator struct {
	syntax.Text
	at, line, column int
}

// offset must be given nodes in the order of the text, which it then passes once.
func (l *locator) offset(y *yamlv3.Node) int {
	for l.at < len(l.Text) && (l.line < y.Line || l.line == y.Line && l.column < y.Column) {
		if width := l.breakWidth(l.at); width > 0 {
			l.at, l.line, l.column = l.at+width, l.line+1, 1
			continue
		}
		l.column++
		for l.at++; !utf8.RuneStart(l.At(l.at)); {
			l.at++
		}
	}
	return l.at
}

// breakWidth is the length of the line break at an offset, or 0. The library
// follows YAML 1.1, in which three characters beyond ASCII also break lines.
func (l *locator) breakWidth(at int) int {
	switch c := l.At(at); {
	case c == '\r' && l.At(at+1) == '\n', c == 0xc2 && l.At(at+1) == 0x85:
		return 2
	case syntax.IsBreak(c):
		return 1
	case c == 0xe2 && (l.Has(at, "\u2028") || l.Has(at, "\u2029")):
		return 3
	default:
		return 0
	}
}

// spaceWidth is the length of the blank or line break at an offset, or 0.
func (l *locator) spaceWidth(at int) int {
	if c := l.At(at); c == ' ' || c == '\t' {
		return 1
	}
	return l.breakWidth(at)
}

func (l *locator) endOfLine(at int) int {
	for at < len(l.Text) && l.breakWidth(at) == 0 {
		at++
	}
	return at
}

// skip passes space and comments.
func (l *locator) skip(at int) int {
	for {
		if l.At(at) == '#' {
			at = l.endOfLine(at)
		}
		width := l.spaceWidth(at)
		if width == 0 {
			return at
		}
		at += width
	}
}

// nextEntry is the offset of the entry or closing bracket that follows an entry.
func (l *locator) nextEntry(at int) int {
	if at = l.skip(at); l.At(at) == ',' {
		return l.skip(at + 1)
	}
	return at
}

// skipProperties returns the end of the anchor and tag of y, which starts at the given offset.
func (l *locator) skipProperties(end int, y *yamlv3.Node) int {
	anchored, tagged := y.Anchor != "", y.Style&yamlv3.TaggedStyle != 0
	for anchored || tagged {
		switch at := l.skip(end); l.At(at) {
		case '&':
			end, anchored = at+len("&")+len(y.Anchor), false
		case '!':
			end, tagged = l.wordEnd(at), false
		default:
			return end
		}
	}
	return end
}

func (l *locator) wordEnd(at int) int {
	for at < len(l.Text) && l.spaceWidth(at) == 0 {
		at++
	}
	return at
}

// scalarEnd is the end of the scalar n, whose content starts at the given offset.
func (l *locator) scalarEnd(at int, n *tree.Node) int {
	switch n.Style {
	case tree.Plain:
		if l.Has(at, n.Text) {
			return at + len(n.Text)
		}
		return l.passWords(at, n.Text)
	case tree.Block:
		return l.blockEnd(at, n.Text)
	}
	quote := l.At(at)
	for at++; at < len(l.Text); at++ {
		switch c := l.Text[at]; {
		case quote == '"' && c == '\\', quote == '\'' && c == quote && l.At(at+1) == quote:
			at++
		case c == quote:
			return at + 1
		}
	}
	return len(l.Text)
}

// passWords passes the text of a scalar that has no escapes. Folding and
// indentation change only its space, so it is enough to count the rest.
func (l *locator) passWords(at int, value string) int {
	words := locator{Text: syntax.Text(value)}
	for i := 0; i < len(value) && at < len(l.Text); {
		if width := words.spaceWidth(i); width > 0 {
			i += width
		} else if width := l.spaceWidth(at); width > 0 {
			at += width
		} else {
			i, at = i+1, at+1
		}
	}
	return at
}

// blockEnd is the end of the last line that adds to the value of a | or > scalar.
func (l *locator) blockEnd(header int, value string) int {
	end := l.endOfLine(l.passWords(l.endOfLine(header), value))
	words := strings.TrimRight(value, " \t\n")
	blankLines := strings.Count(strings.TrimSuffix(value[len(words):], "\n"), "\n")
	if words == "" && value != "" {
		blankLines++
	}
	for range blankLines {
		end = l.endOfLine(end + l.breakWidth(end))
	}
	return end
}
