package core

import (
	"errors"

	"github.com/keelson-config/keelson/internal/errkind"
)

// Code is the stable name of a kind of failure. It is a string that crosses RPC and HTTP
// unchanged, and is itself an error: test for one with errors.Is.
type Code = errkind.Code

// The kinds of failure. After any of them but ErrOutcomeUnknown, a write was not applied.
const (
	ErrInvalid           Code = "invalid_request"
	ErrUnauthenticated   Code = "unauthenticated"
	ErrForbidden         Code = "forbidden"
	ErrAddressRefused    Code = "address_refused"
	ErrNotFound          Code = errkind.NotFound
	ErrExists            Code = "already_exists"
	ErrRefused           Code = "refused"
	ErrKeyReused         Code = "idempotency_key_reused"
	ErrVersionMismatch   Code = "version_mismatch"
	ErrTooLarge          Code = "too_large"
	ErrFull              Code = "capacity_exceeded"
	ErrBadContent        Code = errkind.BadContent
	ErrSchema            Code = "schema_violation"
	ErrRolloutInProgress Code = "rollout_in_progress"
	ErrReviewRequired    Code = "review_required"
	ErrOverloaded        Code = "overloaded"
	ErrUnavailable       Code = "unavailable"
	ErrWrongCluster      Code = "wrong_cluster"
	ErrOutcomeUnknown    Code = "outcome_unknown"
	ErrInternal          Code = "internal"

	// ErrStalePermit refuses a write whose Permit no longer holds. Clients never see it,
	// because the center authenticates them again and retries.
	ErrStalePermit Code = "stale_permit"
	// ErrCorrupt marks stored data as damaged. When opening an engine fails with
	// it, a replicated node erases the engine's folder and rebuilds it.
	ErrCorrupt Code = errkind.Corrupt
	// ErrNewerFormat marks data that a later release wrote.
	ErrNewerFormat Code = errkind.NewerFormat
)

// Error is a failure with a Code, and a Message for people. Its Line and Column count from 1, and are set
// when the failure has a place in a document's text. Its Violations are set when the code is ErrSchema.
type Error = errkind.Error

// Violation is a Key that breaks a Rule of a schema. Problem says what the rule asks,
// and Document and Line say where the key is written.
type Violation = errkind.Violation

// Errorf returns an Error of the given kind.
func Errorf(code Code, format string, args ...any) error {
	return errkind.Errorf(code, format, args...)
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

// contentError turns a failure of the format package into an ErrBadContent that names the document.
func contentError(id DocID, err error) error {
	if err == nil {
		return nil
	}
	return errkind.ContentError(id.String(), err)
}

// ErrStaleEntry is Apply's answer to an entry prepared against an older state.
// Nothing changed; prepare the writes again.
var ErrStaleEntry = errors.New("the entry was prepared against an older state")
