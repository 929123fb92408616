package hocon

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

type scanner struct {
	syntax.Text
	at int
}

// endsWord marks the ASCII characters that cannot be in text without quotes.
var endsWord = func() (table [256]bool) {
	for _, c := range []byte("$\"{}[]:=,+#`^?!@*&\\ \t\n\v\f\r\x1c\x1d\x1e\x1f") {
		table[c] = true
	}
	return table
}()

// blankWidth is the length of the space at an offset, or 0. A line feed is not one.
func (s *scanner) blankWidth(at int) int {
	switch c := s.At(at); {
	case c == ' ' || c < ' ' && c != '\n' && endsWord[c]:
		return 1
	case c >= utf8.RuneSelf:
		if r, size := utf8.DecodeRuneInString(string(s.Text[at:])); r == '\ufeff' || unicode.Is(unicode.Z, r) {
			return size
		}
	}
	return 0
}

func (s *scanner) blanksEnd(at int) int {
	for width := s.blankWidth(at); width > 0; width = s.blankWidth(at) {
		at += width
	}
	return at
}

// skip passes space, line breaks and comments.
func (s *scanner) skip(at int) int {
	for at = s.blanksEnd(at); s.At(at) == '\n' || s.IsComment(at); {
		at = s.blanksEnd(s.NextLine(at))
	}
	return at
}

// refuseLoneReturn guards against old Mac line ends. To HOCON they are blanks,
// so the first comment would swallow the whole document.
func (s *scanner) refuseLoneReturn() error {
	for at := 0; ; at++ {
		next := strings.IndexByte(string(s.Text[at:]), '\r')
		if next < 0 {
			return nil
		}
		if at += next; s.At(at+1) != '\n' && at+1 < len(s.Text) {
			return s.Errorf(at,
				"a carriage return alone does not end a line in HOCON; save the file with LF or CRLF line ends")
		}
	}
}

// wordEnd is the end of the text without quotes that starts at an offset.
func (s *scanner) wordEnd(at int) int {
	at += tree.NumberLength(string(s.Text[at:])) // its exponent may have a plus sign
	for ; at < len(s.Text); at++ {
		if c := s.Text[at]; endsWord[c] || c == '/' && s.At(at+1) == '/' || c >= utf8.RuneSelf && s.blankWidth(at) > 0 {
			break
		}
	}
	return at
}

func (s *scanner) word() string {
	start := s.at
	s.at = s.wordEnd(start)
	return string(s.Text[start:s.at])
}

func (s *scanner) quoted() (text string, style tree.Style, err error) {
	const triple = `"""`
	if !s.Has(s.at, triple) {
		text, s.at, err = s.Unquote(s.at)
		return text, tree.DoubleQuoted, err
	}
	start := s.at + len(triple)
	length := strings.Index(string(s.Text[start:]), triple)
	if length < 0 {
		return "", 0, s.Errorf(s.at, `these quotes are never closed; add """`)
	}
	for s.at = start + length + len(triple); s.At(s.at) == '"'; {
		s.at++
	}
	return string(s.Text[start : s.at-len(triple)]), tree.Block, nil
}

// path appends the names in a key to names, and passes the blanks after it.
func (s *scanner) path(names []string) ([]string, error) {
	start := s.at
	var name joiner
	endName := func() error {
		if name.pieces == 0 {
			return s.Errorf(start, "this key starts or ends with a dot, or has two in a row; put it in double quotes")
		}
		if names = append(names, name.String()); len(names) > tree.MaxDepth {
			return s.Overrun(tree.TooDeep, start)
		}
		name = joiner{}
		return nil
	}
	for {
		end := s.at
		if s.at = s.blanksEnd(end); s.At(s.at) != '"' && s.wordEnd(s.at) == s.at {
			break
		}
		if s.at > end {
			name.add(string(s.Text[end:s.at]))
		}
		if s.At(s.at) == '"' {
			text, _, err := s.quoted()
			if err != nil {
				return nil, err
			}
			name.add(text)
			continue
		}
		for piece, rest, more := "", s.word(), true; more; {
			if piece, rest, more = strings.Cut(rest, "."); piece != "" {
				name.add(piece)
			}
			if more {
				if err := endName(); err != nil {
					return nil, err
				}
			}
		}
	}
	if s.at == start {
		return nil, s.unexpected("a key")
	}
	err := endName()
	return names, err
}

// joiner joins pieces of text, and copies nothing if there is only one.
type joiner struct {
	first  string
	others []byte
	pieces int
}

func (j *joiner) add(piece string) {
	if j.pieces++; j.pieces == 1 {
		j.first = piece
	} else {
		j.others = append(j.others, piece...)
	}
}

func (j *joiner) String() string { return j.first + string(j.others) }

func (s *scanner) unexpected(wanted string) error {
	switch c := s.At(s.at); c {
	case 0:
		return s.Errorf(s.at, "expected %s before the end of the text", wanted)
	case '}', ']', ',':
		return s.Errorf(s.at, "expected %s but found %c; check the brackets and commas", wanted, c)
	default:
		return s.Errorf(s.at, "expected %s; put text that has any of $ : = + ` ^ ? ! @ * & \\ in double quotes", wanted)
	}
}
