package syntax

import "strings"

// At is the byte at the given offset, or 0 past the end.
func (t Text) At(at int) byte {
	if at < len(t) {
		return t[at]
	}
	return 0
}

// Has reports whether prefix stands at the given offset.
func (t Text) Has(at int, prefix string) bool { return strings.HasPrefix(string(t[at:]), prefix) }

// IsBreak reports whether c ends a line.
func IsBreak(c byte) bool { return c == '\n' || c == '\r' }

// LineStart is the offset of the line that holds the given offset.
func (t Text) LineStart(at int) int {
	for at > 0 && !IsBreak(t[at-1]) {
		at--
	}
	return at
}

// LineEnd is the offset of the next line break, or of the end of the text.
func (t Text) LineEnd(at int) int {
	for at < len(t) && !IsBreak(t[at]) {
		at++
	}
	return at
}

// NextLine is the offset after the next line break, or of the end of the text.
func (t Text) NextLine(at int) int {
	at = t.LineEnd(at)
	if t.Has(at, "\r\n") {
		return at + 2
	}
	return min(at+1, len(t))
}

// SkipBlanks passes spaces and tabs.
func (t Text) SkipBlanks(at int) int {
	for t.At(at) == ' ' || t.At(at) == '\t' {
		at++
	}
	return at
}

// BlanksBefore is the offset of the spaces and tabs that end at the given offset.
func (t Text) BlanksBefore(at int) int {
	for at > 0 && (t[at-1] == ' ' || t[at-1] == '\t') {
		at--
	}
	return at
}

// IsComment reports whether a comment starts at the given offset, which lies between tokens.
func (t Text) IsComment(at int) bool { return t.At(at) == '#' || t.Has(at, "//") }

// SkipSpace passes blanks, line breaks and the comments that start with #.
func (t Text) SkipSpace(at int) int {
	for {
		at = t.SkipBlanks(at)
		if t.At(at) != '#' && !IsBreak(t.At(at)) {
			return at
		}
		at = t.NextLine(at)
	}
}

// StartsLine reports whether only blanks precede the given offset in its line.
func (t Text) StartsLine(at int) bool {
	at = t.BlanksBefore(at)
	return at == 0 || IsBreak(t[at-1])
}

// EndsLine reports whether only blanks and comments follow the given offset in its line.
func (t Text) EndsLine(at int) bool {
	at = t.SkipBlanks(at)
	for t.Has(at, "/*") {
		comment, _, closed := strings.Cut(string(t[at+len("/*"):t.LineEnd(at)]), "*/")
		if !closed {
			return false
		}
		at = t.SkipBlanks(at + len("/*") + len(comment) + len("*/"))
	}
	return at == len(t) || IsBreak(t[at]) || t.IsComment(at)
}

// Indent is the blanks that start the line that holds the given offset.
func (t Text) Indent(at int) string {
	start := t.LineStart(at)
	return string(t[start:t.SkipBlanks(start)])
}

// Newline is the line break that the text uses.
func (t Text) Newline() string {
	end := t.LineEnd(0)
	if end == len(t) {
		return "\n"
	}
	return string(t[end:t.NextLine(end)])
}

// Lines converts the line breaks of lines to those that the text uses.
func (t Text) Lines(lines string) string { return strings.ReplaceAll(lines, "\n", t.Newline()) }

// AddAfter inserts lines after the line that holds the given offset.
func (t Text) AddAfter(at int, lines string) []Splice {
	at = t.LineEnd(at)
	return Put(at, at, t.Lines("\n"+lines))
}

// AddAt inserts lines at an offset that starts a line or ends the text. A text
// without a final line break stays so.
func (t Text) AddAt(at int, lines string) []Splice {
	if t.LineStart(at) != at {
		return t.AddAfter(at, lines)
	}
	return Put(at, at, t.Lines(lines+"\n"))
}

// RemoveLines removes the whole lines that hold the offsets from start to end.
func (t Text) RemoveLines(start, end int) []Splice {
	return Put(t.LineStart(start), t.NextLine(end), "")
}
