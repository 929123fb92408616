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
