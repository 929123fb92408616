package core

import (
	"errors"
	"fmt"

	"github.com/keelson-config/keelson/core/format"
)

// Code is the stable name of a kind of failure. It crosses RPC and HTTP
// unchanged, and is itself an error: test for one with errors.Is.
type Code string

func (c Code) Error() string { return string(c) }

// The kinds of failure. After any of them but ErrOutcomeUnknown, a write was not applied.
const (
	ErrInvalid           Code = "invalid_request"
	ErrUnauthenticated   Code = "unauthenticated"
	ErrForbidden         Code = "forbidden"
	ErrAddressRefused    Code = "address_refused"
	ErrNotFound          Code = "not_found"
	ErrExists            Code = "already_exists"
	ErrRefused           Code = "refused"
	ErrKeyReused         Code = "idempotency_key_reused"
	ErrVersionMismatch   Code = "version_mismatch"
	ErrTooLarge          Code = "too_large"
	ErrFull              Code = "capacity_exceeded"
	ErrBadContent        Code = "invalid_content"
	ErrSchema            Code = "schema_violation"
	ErrRolloutInProgress Code = "rollout_in_progress"
	ErrReviewRequired    Code = "review_required"
	ErrOverloaded        Code = "overloaded"
	ErrUnavailable       Code = "unavailable"
	ErrWrongCluster      Code = "wrong_cluster"
	ErrOutcomeUnknown    Code = "outcome_unknown"
	ErrInternal          Code = "internal"

	// ErrStalePermit refuses a write whose Permit no longer holds. Clients never see it: the center authenticates them again.
	ErrStalePermit Code = "stale_permit"
	// ErrCorrupt marks stored data as damaged. When opening an engine fails with
	// it, a replicated node erases the engine's folder and rebuilds it.
	ErrCorrupt Code = "corrupt"
	// ErrNewerFormat marks data that a later release wrote.
	ErrNewerFormat Code = "newer_format"
)

// Error is a failure with a message for people. Line and Column count from 1,
// and are set when the failure has a place in a document's text.
type Error struct {
	Code    Code
	Message string
	Line    int
	Column  int
	// Violations are those of an ErrSchema.
	Violations []Violation
}

// Violation is a key that breaks a rule of a schema.
type Violation struct {
	// Document is where the key, or the nearest thing to a missing one, is written. Line is 0 if it is nowhere.
	Document string `json:"document"`
	Line     int    `json:"line,omitempty"`
	Key      string `json:"key"`
	// Rule is the schema's keyword, and Problem what it asks of the key.
	Rule    string `json:"rule"`
	Problem string `json:"problem"`
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Code }

// Errorf returns an Error of the given kind.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError describes any error as an Error, and nil as nil.
// One of no known kind becomes ErrInternal.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	described := &Error{Code: ErrInternal, Message: err.Error()}
	errors.As(err, &described.Code)
	if placed, ok := errors.AsType[*Error](err); ok {
		described.Line, described.Column, described.Violations = placed.Line, placed.Column, placed.Violations
	}
	return described
}

// ContentError turns a failure of the format package into an Error about its subject, such as a document.
func ContentError(subject string, err error) error {
	if err == nil {
		return nil
	}
	described := &Error{Code: ErrBadContent, Message: subject + ": " + err.Error()}
	if placed, ok := errors.AsType[*format.Error](err); ok {
		described.Line, described.Column = placed.Line, placed.Column
	}
	return described
}

func contentError(id DocID, err error) error {
	if err == nil {
		return nil
	}
	return ContentError(id.String(), err)
}

func noSuchKey(id DocID, key string) error {
	return Errorf(ErrNotFound, "%s has no key %q", id, key)
}
