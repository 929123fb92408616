package syntax

import "strings"

// Span is the bytes from Start to End.
type Span struct{ Start, End int }

// Brackets is a collection between [] or {} whose entries are parted by commas.
type Brackets struct {
	Text
	Span    // includes the brackets
	Entries []Span

	// Skip passes the space and comments between tokens.
	Skip func(at int) int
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
		}
		return Put(b.Start+1, b.Start+1, entry)
	}
	last := b.Entries[len(b.Entries)-1]
	if !b.IsMultiline() {
		return Put(last.End, last.End, ", "+entry)
	}
	indent := b.Indent(last.Start)
	entry = indent + strings.ReplaceAll(entry, "\n", "\n"+indent)
	end, splices := last.End, Put(last.End, last.End, ",")
	if comma := b.Skip(last.End); b.At(comma) == ',' {
		end, splices, entry = comma+1, nil, entry+","
	}
	if b.EndsLine(end) {
		end = b.LineEnd(end)
	}
	return append(splices, Splice{end, end, b.Lines("\n" + entry)})
}

// Remove takes out the entry that starts at the given offset, and one comma.
func (b Brackets) Remove(start int) []Splice {
	var splices []Splice
	for i, entry := range b.Entries {
		if entry.Start != start {
			continue
		}
		if comma := b.Skip(entry.End); b.At(comma) == ',' {
			if comma == b.SkipBlanks(entry.End) {
				return b.Cut(Span{start, comma + 1})
			}
			splices = Put(comma, comma+1, "")
		} else if i > 0 {
			if comma := b.Skip(b.Entries[i-1].End); b.At(comma) == ',' && b.Skip(comma+1) == start {
				if b.SkipBlanks(comma+1) == start {
					return Put(comma, entry.End, "")
				}
				splices = Put(comma, comma+1, "")
			}
		}
		return append(splices, b.Cut(entry)...)
	}
	return nil
}

// Cut removes an entry: with its lines and their comment if it has them to itself.
func (t Text) Cut(entry Span) []Splice {
	if t.StartsLine(entry.Start) && t.EndsLine(entry.End) {
		return t.RemoveLines(entry.Start, entry.End)
	}
	if t.EndsLine(entry.End) {
		return Put(t.BlanksBefore(entry.Start), entry.End, "")
	}
	return Put(entry.Start, t.SkipBlanks(entry.End), "")
}
