package transport

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
)

const errMethod core.Code = "method_not_allowed"

var statuses = map[core.Code]int{
	core.ErrInvalid:         http.StatusBadRequest,
	core.ErrUnauthenticated: http.StatusUnauthorized,
	core.ErrForbidden:       http.StatusForbidden,
	core.ErrNotFound:        http.StatusNotFound,
	errMethod:               http.StatusMethodNotAllowed,
	core.ErrKeyReused:       http.StatusConflict,
	core.ErrVersionMismatch: http.StatusPreconditionFailed,
	core.ErrTooLarge:        http.StatusRequestEntityTooLarge,
	core.ErrFull:            http.StatusRequestEntityTooLarge,
	core.ErrBadContent:      http.StatusUnprocessableEntity,
	core.ErrOverloaded:      http.StatusTooManyRequests,
	core.ErrUnavailable:     http.StatusServiceUnavailable,
	core.ErrOutcomeUnknown:  http.StatusGatewayTimeout,
}

// problem is an RFC 9457 problem object. Its type is the default, so its title is the status's.
type problem struct {
	Title  string    `json:"title"`
	Status int       `json:"status"`
	Code   core.Code `json:"code"`
	Detail string    `json:"detail"`
	Line   int       `json:"line,omitempty"`
	Column int       `json:"column,omitempty"`
}

func (s *Server) describe(err error) problem {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		err = core.Errorf(core.ErrUnavailable, "the request ended before its answer")
	}
	described := core.AsError(err)
	status, known := statuses[described.Code]
	if !known {
		s.logger.Error("a request failed", "error", err)
		status, described = http.StatusInternalServerError, &core.Error{Code: core.ErrInternal, Message: "the server failed; its log has the cause"}
	}
	return problem{http.StatusText(status), status, described.Code, described.Message, described.Line, described.Column}
}

func (s *Server) fail(c *gin.Context, err error) {
	answer := s.describe(err)
	if c.Writer.Written() {
		return
	}
	c.Header("ETag", "")
	switch answer.Status {
	case http.StatusUnauthorized:
		// Not Basic, which would make browsers ask for a password and then send it unasked.
		c.Header("WWW-Authenticate", `Bearer realm="keelson"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		c.Header("Retry-After", "1")
	}
	c.Header("Content-Type", "application/problem+json; charset=utf-8")
	c.PureJSON(answer.Status, answer)
}
