package web

import (
	"cmp"
	"context"
	"net/url"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/internal/presence"
)

// Request is a Gin context, plus what every handler needs. Like the context, it is reused once its handler returns.
type Request struct {
	*gin.Context
	*Site
	Query url.Values
	// Caller is nil on a public route.
	Caller *access.Caller
	// Client is set on the routes that applications read from.
	Client *presence.Client

	// private is set on a route that takes a valid credential.
	private  bool
	client   presence.Client
	reserved int64
}

// Ctx ends when the caller leaves.
func (r *Request) Ctx() context.Context { return r.Request.Context() }

// Linearize catches this node up with the leader, and brings the request's Caller up to date with it.
func (r *Request) Linearize() error {
	caller, err := r.Center.Linearize(r.Ctx(), r.Caller)
	if err != nil {
		return err
	}
	r.Caller = caller
	if r.private {
		return caller.RequireLogin()
	}
	return nil
}

// header returns a header's first value. The name must be in canonical form, which saves converting it on every
// request.
func (r *Request) header(name string) string {
	if values := r.Request.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// Segment returns a part of the path, unescaped. net/http has already refused a bad escape.
func (r *Request) Segment(name string) string {
	value, _ := url.PathUnescape(r.Param(name))
	return value
}

// Flag is true for ?name, ?name=true and ?name=1.
func (r *Request) Flag(name string) (bool, error) {
	if !r.Query.Has(name) {
		return false, nil
	}
	set, err := strconv.ParseBool(cmp.Or(r.Query.Get(name), "true"))
	if err != nil {
		return false, core.Errorf(core.ErrInvalid, "%s is true or false, not %.50q", name, r.Query.Get(name))
	}
	return set, nil
}

// Positive parses a query parameter as a number from 1 up. It returns 0 if the parameter is absent.
func (r *Request) Positive(name string) (uint64, error) {
	if !r.Query.Has(name) {
		return 0, nil
	}
	number, err := strconv.ParseUint(r.Query.Get(name), 10, 53)
	if err != nil || number == 0 {
		return 0, core.Errorf(core.ErrInvalid,
			"%s must be a whole number from 1 up, not %.50q", name, r.Query.Get(name))
	}
	return number, nil
}

const maxPageSize = 10_000

// Page reads ?after= and ?limit=.
func (r *Request) Page(byDefault uint64) (center.Page, error) {
	limit, err := r.Positive("limit")
	return center.Page{After: r.Query.Get("after"), Limit: int(min(cmp.Or(limit, byDefault), maxPageSize))}, err
}
