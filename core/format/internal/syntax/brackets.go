package syntax

import (
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Span is the bytes from Start to End.
type Span struct{ Start, End int }

// Brackets is a collection between [] or {} whose entries are parted by commas.
type Brackets struct {
	Text
	Span    // includes the brackets
	Entries []Span

	// Skip passes the space and comments between tokens.
	Skip func(at int) int
	// LinesPart means that a line break parts entries as a comma does.
	LinesPart bool
}

// IsMultiline reports whether the last entry starts a line.
func (b Brackets) IsMultiline() bool {
	return len(b.Entries) > 0 && b.StartsLine(b.Entries[len(b.Entries)-1].Start)
}

// Append adds an entry, laid out as the last one is. Its further lines are indented to match.
func (b Brackets) Append(entry string) []Splice {
	if len(b.Entries) == 0 {
		if b.Skip(b.Start+1) != b.End-1 {
			entry += ", "
		} else if b.StartsLine(b.End - 1) {
			return b.AddAt(b.LineStart(b.End-1), Indented(entry, b.Indent(b.End-1)+"  "))
		}
		return Put(b.Start+1, b.Start+1, entry)
	}
	last := b.Entries[len(b.Entries)-1]
	if !b.IsMultiline() {
		return Put(last.End, last.End, ", "+entry)
	}
	entry = Indented(entry, b.Indent(last.Start))
	end, splices := last.End, Put(last.End, last.End, ",")
	if comma := b.Skip(last.End); b.At(comma) == ',' {
		end, splices, entry = comma+1, nil, entry+","
	} else if b.LinesPart {
		splices = nil
	}
	if b.EndsLine(end) {
		end = b.LineEnd(end)
	}
	return append(splices, Splice{end, end, b.Lines("\n" + entry)})
}

// Indented puts indent before each of lines.
func Indented(lines, indent string) string {
	return indent + strings.ReplaceAll(lines, "\n", "\n"+indent)
}

// Spans lists the entries that are the children of n, without those that it inherits.
func Spans(n *tree.Node) []Span {
	spans := make([]Span, 0, len(n.Children))
	for _, child := range n.Children {
		if !child.Inherited {
			spans = append(spans, Span{child.Head, child.End})
		}
	}
	return spans
}

// Remove takes out the entries that start at the given offsets, which ascend.
func (b Brackets) Remove(starts ...int) []Splice {
	var splices []Splice
	for i, entry := range b.Entries {
		if len(starts) > 0 && entry.Start == starts[0] {
			splices, starts = append(splices, b.remove(i)...), starts[1:]
		}
	}
	return splices
}

// remove takes out an entry with the comma after it or, failing that, the one before it.
func (b Brackets) remove(i int) []Splice {
	entry := b.Entries[i]
	if comma := b.Skip(entry.End); b.At(comma) == ',' {
		if comma == b.SkipBlanks(entry.End) {
			return b.cut(Span{entry.Start, comma + 1})
		}
		return append(b.cut(entry), Splice{comma, comma + 1, ""})
	}
	if i > 0 {
		if comma := b.Skip(b.Entries[i-1].End); b.At(comma) == ',' && b.Skip(comma+1) == entry.Start {
			if b.SkipBlanks(comma+1) == entry.Start {
				return Put(comma, entry.End, "")
			}
			if !b.LinesPart {
				return append(b.cut(entry), Splice{comma, comma + 1, ""})
			}
		}
	}
	return b.cut(entry)
}

// cut removes an entry: with its lines and their comment if it has them to itself.
func (t Text) cut(entry Span) []Splice {
	if t.StartsLine(entry.Start) && t.EndsLine(entry.End) {
		return t.RemoveLines(entry.Start, entry.End)
	}
	if t.EndsLine(entry.End) {
		return Put(t.BlanksBefore(entry.Start), entry.End, "")
	}
	return Put(entry.Start, t.SkipBlanks(entry.End), "")
}
