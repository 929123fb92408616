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
	// Parse reads valid UTF-8. It returns one root for each part of the text,
	// and at least one. Its errors are of type *Error.
	Parse func(text string) ([]*tree.Node, Editor, error)

	// Render writes a tree as a new text.
	Render func(root *tree.Node) string

	// Probe starts a document of one key, up to its value. An isolated scalar
	// reads after Probe as it does in its own document.
	Probe string

	// Respell returns the text that puts next in the place of the isolated scalar old.
	Respell func(old, next *tree.Node) string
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
