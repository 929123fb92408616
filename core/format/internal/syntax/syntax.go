// Package syntax holds what the readers and editors of all formats share: the
// interface that they implement, errors with positions, and edits of text.
// Start with [Dialect].
package syntax

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Dialect is one format.
type Dialect struct {
	// Parse reads valid UTF-8. Its errors are of type *Error.
	Parse func(text string) (*Parsed, error)

	// Flat is set if a text is a table of flat keys with strings for values, and not a tree.
	Flat bool

	// Render writes a tree as a new text.
	Render func(root *tree.Node) string

	// Probe starts a document of one key, up to its value. An isolated scalar
	// reads after Probe as it does in its own document.
	Probe string

	// Respell returns the text that puts next in the place of the isolated scalar old.
	Respell func(old, next *tree.Node) string
}

// Parsed is a text that a Dialect has read.
type Parsed struct {
	// Roots has one node for each part of the text, and at least one.
	Roots   []*tree.Node
	Editor  Editor
	Remarks []Remark
	// NewSyntax is set if the previous release could not have read the text.
	NewSyntax bool
}

// Remark points at something that can be read, but may not mean what its author thinks.
type Remark struct {
	At      int
	Problem string
	// Refused keeps the text from being published. A text that is already stored can still be read.
	Refused bool
}

// PartAdder is the Editor of a format whose texts can have several parts.
type PartAdder interface {
	// AddFirstPart puts a new part before all others.
	AddFirstPart(root *tree.Node) []Splice
}

// Editor proposes changes to the text that was parsed. The caller verifies them.
type Editor interface {
	// Replace puts value in the place of a scalar. Only null is replaced by a list or a map.
	Replace(at *tree.Place, value *tree.Node) ([]Splice, error)
	// Insert adds child to the end of a list or a map.
	Insert(into *tree.Place, child *tree.Node) ([]Splice, error)
	// Remove takes a leaf out.
	Remove(at *tree.Place) ([]Splice, error)
}

// Splice replaces the bytes from Start to End with Text.
type Splice struct {
	Start, End int
	Text       string
}

// Put is the one splice that replaces the bytes from start to end.
func Put(start, end int, text string) []Splice { return []Splice{{start, end, text}} }

// Apply returns text with the splices made. Those that overlap remove their union.
func Apply(text string, splices []Splice) string {
	slices.SortStableFunc(splices, func(a, b Splice) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	size := len(text)
	for _, s := range splices {
		size += len(s.Text)
	}
	out.Grow(size)
	done := 0
	for _, s := range splices {
		out.WriteString(text[done:max(done, s.Start)])
		out.WriteString(s.Text)
		done = max(done, s.End)
	}
	out.WriteString(text[done:])
	return out.String()
}
