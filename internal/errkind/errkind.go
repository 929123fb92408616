// Package errkind defines Keelson's error type, and the kinds of failure that packages below core report.
// Package core exports the type and all the kinds under its own names, which code that can import core should use.
package errkind

import (
	"errors"
	"fmt"

	"github.com/keelson-config/keelson/core/format"
)

// Code is the stable name of a kind of failure. It crosses RPC and HTTP
// unchanged, and is itself an error: test for one with errors.Is.
type Code string

func (c Code) Error() string { return string(c) }

// The kinds of failure that packages below core report. Package core describes them.
const (
	NotFound    Code = "not_found"
	BadContent  Code = "invalid_content"
	Corrupt     Code = "corrupt"
	NewerFormat Code = "newer_format"
)

// Error is a failure with a message for people. Line and Column count from 1,
// and are set when the failure has a place in a document's text.
type Error struct {
	Code    Code
	Message string
	Line    int
	Column  int
	// Violations lists the broken rules when Code is core.ErrSchema.
	Violations []Violation
}

// Violation is a key that breaks a rule of a schema.
type Violation struct {
	// Document and Line say where the key is written. For a missing key they point to the nearest
	// place that is written, and Line is 0 if there is none.
	Document string `json:"document"`
	Line     int    `json:"line,omitempty"`
	Key      string `json:"key"`
	// Rule is the schema's keyword, such as "maximum". Problem says what the rule asks of the key.
	Rule    string `json:"rule"`
	Problem string `json:"problem"`
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Code }

// Errorf returns an Error of the given kind.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// ContentError turns a failure of the format package into an Error about its subject, such as a document.
func ContentError(subject string, err error) error {
	if err == nil {
		return nil
	}
	described := &Error{Code: BadContent, Message: subject + ": " + err.Error()}
	if placed, ok := errors.AsType[*format.Error](err); ok {
		described.Line, described.Column = placed.Line, placed.Column
	}
	return described
}

// NoSuchKey returns the NotFound error for a key that a document lacks.
func NoSuchKey(document, key string) error {
	return Errorf(NotFound, "%s has no key %q", document, key)
}

// MissingKey is like NoSuchKey, but if another part of the document has the key, the message names that part.
func MissingKey(document string, parsed *format.Document, key string) error {
	for _, entry := range parsed.PartEntries() {
		if entry.Key == key && entry.Number > 0 {
			return Errorf(NotFound, "%s has the key %q only in another part; name that with --part %d, or ?part=%[3]d",
				document, key, entry.Number)
		}
	}
	return NoSuchKey(document, key)
}
