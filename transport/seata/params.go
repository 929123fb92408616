package seata

import (
	"io"
	"net/http"
	"net/url"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// anonymousFormSize is all that is read from a caller who has shown no credential in a header or the query.
const anonymousFormSize = 64 << 10

// readForm adds the parameters of a form body to the query's, for any method. It may be called again.
func readForm(r *web.Request) error {
	if r.Request.Body == http.NoBody || r.ContentType() != "application/x-www-form-urlencoded" {
		return nil
	}
	limit := int64(anonymousFormSize)
	if r.Caller != nil && !r.Caller.Anonymous() {
		limit += 3 * int64(r.Center.Limits().DocumentSize)
	}
	raw, err := io.ReadAll(http.MaxBytesReader(r.Writer, r.Request.Body, limit))
	r.Request.Body = http.NoBody
	if err != nil {
		return core.Errorf(core.ErrInvalid, "the form did not arrive whole, or is over %d bytes: %v", limit, err)
	}
	form, err := url.ParseQuery(string(raw))
	if err != nil {
		return core.Errorf(core.ErrInvalid, "the form does not parse: %v", err)
	}
	for name, values := range r.Query {
		form[name] = values
	}
	r.Query = form
	return nil
}

func errRequired(name string) error {
	return core.Errorf(core.ErrInvalid, "Param '%s' is required.", name)
}

// required returns the first values of some parameters, none of which may be empty.
func required(r *web.Request, names ...string) ([]string, error) {
	if err := readForm(r); err != nil {
		return nil, err
	}
	values := make([]string, len(names))
	for i, name := range names {
		if values[i] = r.Query.Get(name); values[i] == "" {
			return nil, errRequired(name)
		}
	}
	return values, nil
}

func documentParam(r *web.Request) (core.DocID, error) {
	values, err := required(r, "namespace", "dataId")
	if err != nil {
		return core.DocID{}, err
	}
	id := core.DocID{Namespace: values[0], DataID: values[1]}
	return id, id.Check()
}

func keyParam(r *web.Request) (id core.DocID, key string, err error) {
	if id, err = documentParam(r); err == nil && r.Query.Get("key") == "" {
		err = errRequired("key")
	}
	return id, shown(r.Query.Get("key")), err
}
