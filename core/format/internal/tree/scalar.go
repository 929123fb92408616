package tree

import (
	"strconv"
	"strings"
)

// NumberLength is the length of the JSON number that text starts with, or 0.
func NumberLength(text string) int {
	start := 0
	if strings.HasPrefix(text, "-") {
		start = 1
	}
	end := skipDigits(text, start)
	if end == start {
		return 0
	}
	if text[start] == '0' {
		end = start + 1
	}
	if end < len(text) && text[end] == '.' && skipDigits(text, end+1) > end+1 {
		end = skipDigits(text, end+1)
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		digits := end + 1
		if digits < len(text) && (text[digits] == '+' || text[digits] == '-') {
			digits++
		}
		if last := skipDigits(text, digits); last > digits {
			end = last
		}
	}
	return end
}

func skipDigits(text string, at int) int {
	for at < len(text) && '0' <= text[at] && text[at] <= '9' {
		at++
	}
	return at
}

// IsNumber reports whether text is a JSON number.
func IsNumber(text string) bool { return text != "" && NumberLength(text) == len(text) }

// PlainKind is the type that text has beyond doubt. Whatever some reader
// would alter by taking it for a number, such as 0071 or 8812e99, is a String.
func PlainKind(text string) Kind {
	if text == "true" || text == "false" {
		return Bool
	}
	if !IsNumber(text) {
		return String
	}
	e := strings.IndexAny(text, "eE")
	if e < 0 {
		return Number
	}
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		return String
	}
	// Digits around a lone "e" are more often an abbreviated hash than a number.
	if !strings.ContainsAny(text, ".+-") && (e > 1 || len(text) > len("1e99")) {
		return String
	}
	return Number
}

// NewScalar returns text with the type that it plainly has.
func NewScalar(text string) *Node { return &Node{Kind: PlainKind(text), Text: text} }

// Successor returns text as the next value of old. A string stays a string,
// and a number stays one if text is one.
func Successor(old *Node, text string) *Node {
	next := NewScalar(text)
	if old.Kind == String || old.Kind == Number && IsNumber(text) {
		next.Kind = old.Kind
	}
	next.Name, next.Tag = old.Name, old.Tag
	return next
}
