package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/core/presence"
)

// Request is a Gin context with what every handler reads from it. Like the context, it is reused once its handler returns.
type Request struct {
	*gin.Context
	*Site
	Query url.Values
	// Caller is nil on a public route.
	Caller *access.Caller
	// Client is set on the routes that applications read from.
	Client *presence.Client

	client   presence.Client
	reserved int64
}

// Ctx ends when the caller leaves.
func (r *Request) Ctx() context.Context { return r.Request.Context() }

// header takes a name in canonical form, and so spares every request the conversion.
func (r *Request) header(name string) string {
	if values := r.Request.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// Segment returns a part of the path, unescaped.
func (r *Request) Segment(name string) string { return Unescape(r.Param(name)) }

// Unescape is for a part of a path. net/http has already refused a bad escape.
func Unescape(segment string) string {
	value, _ := url.PathUnescape(segment)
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

// Positive returns 0 if the parameter is absent.
func (r *Request) Positive(name string) (uint64, error) {
	if !r.Query.Has(name) {
		return 0, nil
	}
	number, err := strconv.ParseUint(r.Query.Get(name), 10, 53)
	if err != nil || number == 0 {
		return 0, core.Errorf(core.ErrInvalid, "%s must be a whole number from 1 up, not %.50q", name, r.Query.Get(name))
	}
	return number, nil
}

const maxPageSize = 10_000

// Page reads ?after= and ?limit=.
func (r *Request) Page(byDefault uint64) (center.Page, error) {
	limit, err := r.Positive("limit")
	return center.Page{After: r.Query.Get("after"), Limit: int(min(cmp.Or(limit, byDefault), maxPageSize))}, err
}

// Text reads the body as UTF-8, or in the charset that it marks or declares.
// limit is on the result, and UTF-16 takes up to twice as many bytes.
func (r *Request) Text(what string, limit int) (string, error) {
	tooLarge := func() error { return core.Errorf(core.ErrTooLarge, "%s is over the limit of %d bytes", what, limit) }
	rawLimit := int64(2*limit + 2)
	if r.Request.ContentLength > rawLimit {
		return "", tooLarge()
	}
	if encoding := r.GetHeader("Content-Encoding"); encoding != "" && encoding != "identity" {
		return "", core.Errorf(core.ErrInvalid, "send the body as it is, not with Content-Encoding %.50q", encoding)
	}
	if err := r.Reserve(rawLimit); err != nil {
		return "", err
	}
	// Memory follows what arrives, not what the caller promises.
	raw := bytes.NewBuffer(make([]byte, 0, min(max(r.Request.ContentLength, 0), 64<<10)+bytes.MinRead))
	if _, err := raw.ReadFrom(http.MaxBytesReader(r.Writer, r.Request.Body, rawLimit)); err != nil {
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return "", tooLarge()
		}
		return "", core.Errorf(core.ErrInvalid, "the body did not arrive whole: %v", err)
	}
	charset := r.Query.Get("charset")
	if contentType := r.GetHeader("Content-Type"); charset == "" && strings.Contains(contentType, ";") {
		_, parameters, _ := mime.ParseMediaType(contentType)
		charset = parameters["charset"]
	}
	text, err := format.Decode(raw.Bytes(), charset)
	if err == nil && len(text) > limit {
		return "", tooLarge()
	}
	return text, core.ContentError(what, err)
}

// DecodeJSON refuses what encoding/json would silently mend or drop: bad text, repeated and unknown fields.
func (r *Request) DecodeJSON(limit int, into any) error {
	text, err := r.Text("the request", limit)
	if err != nil {
		return err
	}
	if _, err = format.Check(format.JSON, text); err == nil {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(into)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return core.Errorf(core.ErrInvalid, "in the request's JSON, %s cannot be a %s", cmp.Or(mismatch.Field, "the whole"), mismatch.Value)
	}
	if err != nil {
		return core.Errorf(core.ErrInvalid, "the request is not the JSON that this route takes: %v", err)
	}
	return nil
}
