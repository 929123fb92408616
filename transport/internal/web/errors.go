package web

import (
	"context"
	"errors"
	"net/http"

	"github.com/keelson-config/keelson/core"
)

// ErrMethod is the code of a route that exists, but not for that method.
const ErrMethod core.Code = "method_not_allowed"

var statuses = map[core.Code]int{
	core.ErrInvalid:           http.StatusBadRequest,
	core.ErrUnauthenticated:   http.StatusUnauthorized,
	core.ErrForbidden:         http.StatusForbidden,
	core.ErrAddressRefused:    http.StatusForbidden,
	core.ErrNotFound:          http.StatusNotFound,
	ErrMethod:                 http.StatusMethodNotAllowed,
	core.ErrExists:            http.StatusConflict,
	core.ErrRefused:           http.StatusConflict,
	core.ErrRolloutInProgress: http.StatusConflict,
	core.ErrReviewRequired:    http.StatusConflict,
	core.ErrKeyReused:         http.StatusConflict,
	core.ErrVersionMismatch:   http.StatusPreconditionFailed,
	core.ErrTooLarge:          http.StatusRequestEntityTooLarge,
	core.ErrFull:              http.StatusRequestEntityTooLarge,
	core.ErrBadContent:        http.StatusUnprocessableEntity,
	core.ErrSchema:            http.StatusUnprocessableEntity,
	core.ErrOverloaded:        http.StatusTooManyRequests,
	core.ErrUnavailable:       http.StatusServiceUnavailable,
	core.ErrWrongCluster:      http.StatusServiceUnavailable,
	core.ErrOutcomeUnknown:    http.StatusGatewayTimeout,
}

// Describe returns an error's HTTP status and description. An error of no known kind is logged, and not shown to the
// caller.
func (s *Site) Describe(err error) (int, *core.Error) {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		err = core.Errorf(core.ErrUnavailable, "the request ended before its answer")
	}
	described := core.AsError(err)
	if status, known := statuses[described.Code]; known {
		return status, described
	}
	s.Logger.Error("a request failed", "error", err)
	return http.StatusInternalServerError, &core.Error{
		Code: core.ErrInternal, Message: "the server failed; its log has the cause",
	}
}

// Problem is an RFC 9457 problem object. It has the default type, so its title is the text of its HTTP status.
type Problem struct {
	Title      string           `json:"title"`
	Status     int              `json:"status"`
	Code       core.Code        `json:"code"`
	Detail     string           `json:"detail"`
	Line       int              `json:"line,omitempty"`
	Column     int              `json:"column,omitempty"`
	Violations []core.Violation `json:"violations,omitempty"`
}

// Problem describes an error.
func (s *Site) Problem(err error) Problem {
	status, described := s.Describe(err)
	return Problem{
		Title: http.StatusText(status), Status: status, Code: described.Code, Detail: described.Message,
		Line: described.Line, Column: described.Column, Violations: described.Violations,
	}
}

// FailWithProblem answers with a problem object.
func FailWithProblem(r *Request, err error) {
	problem := r.Problem(err)
	switch problem.Status {
	case http.StatusUnauthorized:
		// Not Basic, which would make browsers ask for a password and then send it unasked.
		r.Header("WWW-Authenticate", `Bearer realm="keelson"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		r.Header("Retry-After", "1")
	}
	r.Header("Content-Type", "application/problem+json; charset=utf-8")
	r.PureJSON(problem.Status, problem)
}

// HangUp closes the connection unanswered, for clients that would mistake any answer for configuration.
func (r *Request) HangUp() { panic(http.ErrAbortHandler) }
