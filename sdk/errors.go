package sdk

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Code is the stable name of a kind of failure. It is itself an error: test for one with errors.Is.
type Code string

func (c Code) Error() string { return string(c) }

// The kinds of failure. After any of them but ErrOutcomeUnknown, a write was not applied.
const (
	ErrInvalid         Code = "invalid_request"
	ErrUnauthenticated Code = "unauthenticated"
	ErrForbidden       Code = "forbidden"
	ErrNotFound        Code = "not_found"
	ErrKeyReused       Code = "idempotency_key_reused"
	ErrVersionMismatch Code = "version_mismatch"
	ErrTooLarge        Code = "too_large"
	ErrFull            Code = "capacity_exceeded"
	ErrBadContent      Code = "invalid_content"
	ErrOverloaded      Code = "overloaded"
	ErrUnavailable     Code = "unavailable"
	ErrOutcomeUnknown  Code = "outcome_unknown"
	ErrExists          Code = "already_exists"
	// ErrAddressRefused is a read from an address that the document's rule does not allow.
	ErrAddressRefused Code = "address_refused"
	// ErrRefused is a change that would do harm, such as removing the last administrator.
	ErrRefused Code = "refused"
	// ErrSchema is content that breaks a schema. The Error has its Violations.
	ErrSchema Code = "schema_violation"
	// ErrRolloutInProgress is a write to a document whose rollout must first be promoted or aborted.
	ErrRolloutInProgress Code = "rollout_in_progress"
	// ErrReviewRequired is a write that can only be made with Propose.
	ErrReviewRequired Code = "review_required"
	// ErrWrongCluster is a watch from a revision that the cluster has not reached, so it must be another cluster's.
	ErrWrongCluster Code = "wrong_cluster"
	// ErrUnexpected is an answer that did not come from Keelson, such as a proxy's error page.
	ErrUnexpected Code = "unexpected_answer"
	// ErrRejected is an update that a validation hook refused.
	ErrRejected Code = "rejected"
	// ErrWrongType is a value that does not convert to the type that was asked for.
	ErrWrongType Code = "wrong_type"
	// ErrClosed is the use of a client or a subscription after its Close.
	ErrClosed Code = "closed"
)

// Error is a failure with a message for people.
type Error struct {
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	// Status is the HTTP status, or 0 if no node answered.
	Status int `json:"status"`
	// Line and Column count from 1, and are set for a fault in a document's text.
	Line   int `json:"line"`
	Column int `json:"column"`
	// Violations are those of an ErrSchema, up to 20.
	Violations []Violation `json:"violations,omitempty"`
}

// Violation is a key that breaks a rule of a schema.
type Violation struct {
	// Document and Line are where the key, or the nearest thing to a missing one, is written. Line is 0 if it is
	// nowhere.
	Document string `json:"document"`
	Line     int    `json:"line,omitempty"`
	Key      string `json:"key"`
	// Rule is the schema's keyword, and Problem what it asks of the key.
	Rule    string `json:"rule"`
	Problem string `json:"problem"`
}

func (e *Error) Error() string { return e.Detail }

func (e *Error) Unwrap() error { return e.Code }

// retryable reports whether another attempt may succeed.
func (e *Error) retryable() bool {
	if e.Code == ErrWrongCluster {
		return false
	}
	return e.Code == ErrUnavailable || e.Status == http.StatusTooManyRequests || e.Status >= http.StatusBadGateway
}

func errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func readProblem(response *http.Response) *Error {
	defer response.Body.Close()
	problem := &Error{}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(problem) != nil || problem.Code == "" {
		problem = errorf(ErrUnexpected, "%s answered %s, which is not a Keelson reply; check the address",
			response.Request.URL.Host, response.Status)
	}
	problem.Status = response.StatusCode
	return problem
}
