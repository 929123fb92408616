package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Error is a fault in a text, or the reason why an edit was refused.
// Line and Column count from 1, and are 0 when unknown. Columns count characters.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	switch {
	case e.Line == 0:
		return e.Message
	case e.Column == 0:
		return fmt.Sprintf("line %d: %s", e.Line, e.Message)
	default:
		return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
	}
}

// Errorf returns an error that has no position.
func Errorf(format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...)}
}

// Text is the text of a document, with the queries that readers and editors make of it.
type Text string

// Line is the number of the line that holds the given offset.
func (t Text) Line(at int) int {
	before := string(t[:at])
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

// Errorf returns an error at the given offset.
func (t Text) Errorf(at int, format string, args ...any) *Error {
	err := Errorf(format, args...)
	err.Line, err.Column = t.Line(at), t.Column(at)+1
	return err
}

// Column is the number of characters before the given offset in its line.
func (t Text) Column(at int) int { return utf8.RuneCountInString(string(t[t.LineStart(at):at])) }

// Overrun returns the error for a limit that was passed at the given offset.
func (t Text) Overrun(limit tree.Overrun, at int) *Error {
	if limit == tree.TooDeep {
		return t.Errorf(at, "nesting is deeper than %d levels, counting the dots in keys; flatten the structure",
			tree.MaxDepth)
	}
	return t.Errorf(at,
		"the document expands to more than %d bytes of keys and values; use fewer references or shorter keys",
		tree.Budget(len(t)))
}

// RefuseDuplicates returns an error if two of the members of a map have the same name.
func (t Text) RefuseDuplicates(members []*tree.Node) error {
	refuse := func(first, second *tree.Node) error {
		return t.Errorf(second.Head, "the key %q is on line %d and again on line %d; remove one of them",
			second.Name, t.Line(first.Head), t.Line(second.Head))
	}
	const fewEnoughToCompare = 16
	if len(members) <= fewEnoughToCompare {
		for i, member := range members {
			for _, earlier := range members[:i] {
				if earlier.Name == member.Name {
					return refuse(earlier, member)
				}
			}
		}
		return nil
	}
	seen := make(map[string]*tree.Node, len(members))
	for _, member := range members {
		if earlier := seen[member.Name]; earlier != nil {
			return refuse(earlier, member)
		}
		seen[member.Name] = member
	}
	return nil
}
