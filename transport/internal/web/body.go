package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/errkind"
)

const (
	// bodyBudget bounds the large bodies that a node holds at once. Small ones are bounded by the queue of writes.
	bodyBudget = 128 << 20
	smallBody  = 8 << 10
)

// CheckBody refuses a request whose body would be read incompletely or wrongly, whatever the route.
func CheckBody(request *http.Request) error {
	if request.Body == http.NoBody {
		switch {
		case request.Method == http.MethodGet || request.Method == http.MethodHead:
			return nil
		// HTTP takes this for an empty body, whatever the caller sends after the headers.
		case request.Method == http.MethodPut && len(request.Header["Content-Length"]) == 0:
			return core.Errorf(core.ErrInvalid, "a PUT needs a Content-Length or chunks, so nothing was changed; "+
				"to store an empty text, send Content-Length: 0")
		}
	}
	return CheckContent(request.Header)
}

// CheckContent refuses a request, or a part of a form, whose headers mark its content as a fragment or as encoded.
func CheckContent(header http.Header) error {
	if len(header["Content-Range"]) > 0 {
		return core.Errorf(core.ErrInvalid, "send the whole body, without Content-Range; nothing was changed")
	}
	for _, name := range []string{"Content-Encoding", "Content-Transfer-Encoding"} {
		for _, encoding := range header[name] {
			switch strings.ToLower(encoding) {
			case "", "identity", "7bit", "8bit", "binary": // these leave the bytes as they are
			default:
				return core.Errorf(core.ErrInvalid,
					"send the body as it is, not with %s %.50q; nothing was changed", name, encoding)
			}
		}
	}
	return nil
}

// Bodiless wraps a write that takes no body. It refuses a body, because the caller would assume that it was used. It
// accepts {} and null, which some JSON clients send when they have no body.
func Bodiless(handle Handler) Handler {
	return func(r *Request) error {
		if r.Request.Body == http.NoBody {
			return handle(r)
		}
		const longestNothing = 16
		raw, err := io.ReadAll(http.MaxBytesReader(r.Writer, r.Request.Body, longestNothing))
		if text := strings.TrimSpace(string(raw)); err != nil || text != "" && text != "{}" && text != "null" {
			return core.Errorf(core.ErrInvalid,
				"this route takes no body, so nothing was changed; its parameters go in the URL")
		}
		return handle(r)
	}
}

// reserve counts the request's body, which is at most limit bytes, against bodyBudget until the request ends.
func (r *Request) reserve(limit int64) error {
	if declared := r.Request.ContentLength; declared >= 0 {
		limit = min(limit, declared)
	}
	if limit <= smallBody {
		return nil
	}
	r.reserved += limit
	if r.bodies.Add(limit) > max(bodyBudget, limit) {
		return core.Errorf(core.ErrOverloaded,
			"this node is holding %d MiB of other requests; try again shortly", bodyBudget>>20)
	}
	return nil
}

func errTooLarge(what string, limit int) error {
	return core.Errorf(core.ErrTooLarge, "%s is over the limit of %d bytes", what, limit)
}

// Bytes reads the body as it is.
func (r *Request) Bytes(what string, limit int) ([]byte, error) {
	return r.read(int64(limit), func() error { return errTooLarge(what, limit) })
}

func (r *Request) read(limit int64, tooLarge func() error) ([]byte, error) {
	if r.Request.ContentLength > limit {
		return nil, tooLarge()
	}
	if err := r.reserve(limit); err != nil {
		return nil, err
	}
	// The buffer grows with what arrives, not with the length that the caller declares.
	raw := bytes.NewBuffer(make([]byte, 0, min(max(r.Request.ContentLength, 0), 64<<10)+bytes.MinRead))
	if _, err := raw.ReadFrom(http.MaxBytesReader(r.Writer, r.Request.Body, limit)); err != nil {
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return nil, tooLarge()
		}
		return nil, core.Errorf(core.ErrInvalid, "the body did not arrive whole: %v", err)
	}
	return raw.Bytes(), nil
}

// Text reads the body as UTF-8, or in the charset that it marks or declares.
// limit is on the result, and UTF-16 takes up to twice as many bytes.
func (r *Request) Text(what string, limit int) (string, error) {
	tooLarge := func() error { return errTooLarge(what, limit) }
	raw, err := r.read(int64(2*limit+2), tooLarge)
	if err != nil {
		return "", err
	}
	charset := r.Query.Get("charset")
	if contentType := r.GetHeader("Content-Type"); charset == "" && strings.Contains(contentType, ";") {
		_, parameters, _ := mime.ParseMediaType(contentType)
		charset = parameters["charset"]
	}
	text, err := format.Decode(raw, charset)
	if err == nil && len(text) > limit {
		return "", tooLarge()
	}
	return text, errkind.ContentError(what, err)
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
		return core.Errorf(core.ErrInvalid,
			"in the request's JSON, %s cannot be a %s", cmp.Or(mismatch.Field, "the whole"), mismatch.Value)
	}
	if err != nil {
		return core.Errorf(core.ErrInvalid, "the request is not the JSON that this route takes: %v", err)
	}
	return nil
}
