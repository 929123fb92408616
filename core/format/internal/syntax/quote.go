package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// NeedsEscape reports whether some format cannot hold r as it is within a line.
func NeedsEscape(r rune) bool {
	return r < ' ' || 0x7f <= r && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff
}

// WriteEscaped writes r, as an escape if it needs one. Every format reads these escapes alike.
func WriteEscaped(out *strings.Builder, r rune) {
	switch {
	case r == '\\':
		out.WriteString(`\\`)
	case r == '\n':
		out.WriteString(`\n`)
	case r == '\r':
		out.WriteString(`\r`)
	case r == '\t':
		out.WriteString(`\t`)
	case NeedsEscape(r):
		fmt.Fprintf(out, `\u%04x`, r)
	default:
		out.WriteRune(r)
	}
}

// Quote returns text in double quotes, as JSON, YAML, TOML and HOCON all read it.
func Quote(text string) string {
	var out strings.Builder
	out.Grow(len(text) + 2)
	out.WriteByte('"')
	for _, r := range text {
		if r == '"' {
			out.WriteByte('\\')
		}
		WriteEscaped(&out, r)
	}
	out.WriteByte('"')
	return out.String()
}

// UnicodeEscape reads the \uXXXX that text starts with, or the two that make
// a surrogate pair. The length is 0 if they are malformed.
func UnicodeEscape(text string) (r rune, length int) {
	const size = len(`\uXXXX`)
	unit := func(text string) (rune, bool) {
		if len(text) < size || !strings.HasPrefix(text, `\u`) {
			return 0, false
		}
		value, err := strconv.ParseUint(text[2:size], 16, 16)
		return rune(value), err == nil
	}
	first, ok := unit(text)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(first) {
		return first, size
	}
	second, _ := unit(text[size:])
	if r := utf16.DecodeRune(first, second); r != utf8.RuneError {
		return r, 2 * size
	}
	return 0, 0
}

// BadUnicodeEscape explains why UnicodeEscape failed.
const BadUnicodeEscape = `\u needs four hexadecimal digits, and a surrogate needs its pair; write \\ for a backslash`

// Unquote reads the JSON string that starts at the given offset, and returns its end.
func (t Text) Unquote(open int) (value string, end int, err error) {
	var out strings.Builder
	start := open + 1
	for at := start; ; {
		switch c := t.At(at); {
		case c == '"' && start == open+1:
			return string(t[start:at]), at + 1, nil
		case c == '"':
			out.WriteString(string(t[start:at]))
			return out.String(), at + 1, nil
		case at == len(t) || IsBreak(c):
			return "", 0, t.Errorf(open,
				`these quotes are not closed on their line; close them, and write \n for a line break`)
		case c < ' ':
			return "", 0, t.Errorf(at, `a control character is inside quotes; write it as an escape, such as \t`)
		case c != '\\':
			at++
		default:
			r, length, err := t.escape(at)
			if err != nil {
				return "", 0, err
			}
			out.WriteString(string(t[start:at]))
			out.WriteRune(r)
			at += length
			start = at
		}
	}
}

func (t Text) escape(at int) (r rune, length int, err error) {
	if i := strings.IndexByte(`"\/bfnrt`, t.At(at+1)); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2, nil
	}
	if t.At(at+1) != 'u' {
		return 0, 0, t.Errorf(at, `unknown escape; write \\ for a backslash`)
	}
	if r, length = UnicodeEscape(string(t[at:])); length == 0 {
		return 0, 0, t.Errorf(at, "%s", BadUnicodeEscape)
	}
	return r, length, nil
}
