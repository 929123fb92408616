package properties

import (
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/profile"
	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// divider is a line #--- or !---, with which Spring Boot divides a text into parts.
type divider struct{ at, entriesBefore int }

func isDivider(text syntax.Text, at int) bool {
	return isCommentMark(text.At(at)) && text.Has(at+1, "---") &&
		strings.Trim(string(text[at+len("#---"):text.LineEnd(at)]), " \t\f") == ""
}

// isComment reports whether Spring Boot takes the divider for an ordinary comment:
// it is indented, follows a comment with the same mark, or is followed by any comment.
func (d divider) isComment(text syntax.Text) bool {
	const space = " \t\f\r\n"
	before := strings.TrimRight(string(text[:d.at]), space)
	previous := text.SkipBlanks(text.LineStart(len(before)))
	next := len(text) - len(strings.TrimLeft(string(text[text.LineEnd(d.at):]), space))
	followsComment := previous < d.at && text.At(previous) == text.At(d.at) && !isDivider(text, previous) &&
		text.NextLine(previous) == d.at
	return text.LineStart(d.at) != d.at || followsComment || isCommentMark(text.At(next)) && !isDivider(text, next)
}

// split deals the entries out to parts. In a text with conditions, a divider that Spring Boot
// would overlook counts all the same, since it was surely meant; such a text cannot be published.
func split(text syntax.Text, entries []*tree.Node, dividers []divider) (roots []*tree.Node, remarks []syntax.Remark) {
	conditional := dividers != nil && slices.ContainsFunc(
		profile.Settings(&tree.Node{Kind: tree.Map, Children: entries}), profile.Setting.IsCondition)
	start, first := 0, 0
	for _, d := range dividers {
		if d.isComment(text) {
			if !conditional || d.entriesBefore == first || d.entriesBefore == len(entries) {
				continue
			}
			remarks = append(remarks, syntax.Remark{At: d.at, Refused: true,
				Problem: "Spring Boot takes this line for a comment, so it would not start a part; " +
					"do not indent it, and move the comments next to it below the next key"})
		}
		roots = append(roots, &tree.Node{
			Kind: tree.Map, Children: slices.Clip(entries[first:d.entriesBefore]),
			Start: start, End: text.LineStart(d.at),
		})
		start, first = text.NextLine(d.at), d.entriesBefore
	}
	return append(roots, &tree.Node{Kind: tree.Map, Children: entries[first:], Start: start, End: len(text)}), remarks
}

// AddFirstPart goes below the comments that head the text, since Spring Boot overlooks a divider
// that a comment follows.
func (e editor) AddFirstPart(root *tree.Node) []syntax.Splice {
	return e.AddAt(e.LineStart(e.roots[0].Children[0].Head), write(root, false)+"#---")
}

// Items reads the value of a key such as hosts[], which Spring Boot splits at each comma that is not escaped.
func Items(text syntax.Text, n *tree.Node) (items []string) {
	s := scanner{Text: text[:n.End], at: n.Start}
	for {
		s.skipBlanks()
		item, _ := s.word(func(c byte) bool { return c == ',' }) // the value has been read once already
		items = append(items, item)
		if s.at++; s.at >= n.End {
			return items
		}
	}
}
