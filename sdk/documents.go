package sdk

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Document is one version of a document.
type Document struct {
	Text    string `json:"content"`
	Format  string `json:"format"`
	Version uint64 `json:"version"`
}

// Version describes one version of a document, without its text.
type Version struct {
	Version uint64    `json:"version"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
	Deleted bool      `json:"deleted"`
	Format  string    `json:"format"`
	Size    int       `json:"size"`
}

// Listed is a document in its namespace's list.
type Listed struct {
	DataID string `json:"dataId"`
	Version
}

// Option adjusts one call.
type Option func(*call)

func withQuery(name, value string) Option {
	return func(r *call) {
		if value != "" {
			r.query.Set(name, value)
		}
	}
}

func withNumber(name string, number uint64) Option {
	if number == 0 {
		return withQuery(name, "")
	}
	return withQuery(name, strconv.FormatUint(number, 10))
}

// AtVersion reads, or clones, a kept version. 0 is the current one.
func AtVersion(version uint64) Option { return withNumber("version", version) }

// Local reads what the node has, which works without a leader but may be behind.
func Local() Option { return withQuery("consistency", "local") }

// Linearizable makes a merged view or a watch start from every acknowledged write.
func Linearizable() Option { return withQuery("consistency", "linearizable") }

// newCall starts a call at a route, such as /v1/docs, with names as further path segments.
func newCall(method, route string, segments []string, options []Option) call {
	r := call{method: method, path: route, query: url.Values{}, header: http.Header{}}
	for _, segment := range segments {
		r.path += "/" + url.PathEscape(segment)
	}
	for _, option := range options {
		option(&r)
	}
	return r
}

func splitName(name, form string) (first, second string, err error) {
	first, second, _ = strings.Cut(name, "/")
	if first == "" || second == "" {
		return "", "", errorf(ErrInvalid, "%q is not of the form %s", name, form)
	}
	return first, second, nil
}

func docCall(method, doc string, options []Option, rest ...string) (call, error) {
	namespace, dataID, err := splitName(doc, "NAMESPACE/DATAID")
	return newCall(method, "/v1/docs", append([]string{namespace, dataID}, rest...), options), err
}

// readDoc decodes the JSON at a route under a document.
func readDoc[T any](ctx context.Context, c *Client, doc string, options []Option, rest string) (reply T, err error) {
	r, err := docCall(http.MethodGet, doc, options, rest)
	if err == nil {
		err = c.decode(ctx, r, &reply)
	}
	return reply, err
}

func (c *Client) readText(ctx context.Context, r call, err error) (Document, error) {
	if err != nil {
		return Document{}, err
	}
	header, body, err := c.fetch(ctx, r)
	if err != nil {
		return Document{}, err
	}
	version, err := strconv.ParseUint(strings.Trim(header.Get("ETag"), `W/"`), 10, 64)
	if err != nil {
		return Document{}, r.unexpected()
	}
	return Document{Text: string(body), Format: header.Get("Keelson-Format"), Version: version}, nil
}

// Get returns a document's text.
func (c *Client) Get(ctx context.Context, doc string, options ...Option) (Document, error) {
	r, err := docCall(http.MethodGet, doc, options)
	return c.readText(ctx, r, err)
}

// GetKey returns the value of one flat key, such as db.hosts[0].
func (c *Client) GetKey(ctx context.Context, doc, key string, options ...Option) (string, error) {
	r, err := docCall(http.MethodGet, doc, options, "keys", key)
	value, err := c.readText(ctx, r, err)
	return value.Text, err
}

// Keys returns every flat key of a document with its value.
func (c *Client) Keys(ctx context.Context, doc string, options ...Option) (map[string]string, error) {
	return readDoc[map[string]string](ctx, c, doc, options, "keys")
}

// page is the reply of any list. One of its slices is filled.
type page struct {
	Namespaces []string `json:"namespaces"`
	Documents  []Listed `json:"documents"`
	Results    []Hit    `json:"results"`
	Next       string   `json:"next"`
}

// allPages stops early once it has limit items, if that is not 0.
func allPages[T any](ctx context.Context, c *Client, r call, limit int, items func(*page) []T) ([]T, error) {
	all := []T{}
	for {
		var reply page
		if err := c.decode(ctx, r, &reply); err != nil {
			return nil, err
		}
		all = append(all, items(&reply)...)
		if limit > 0 && len(all) >= limit {
			return all[:limit], nil
		}
		if reply.Next == "" {
			return all, nil
		}
		r.query.Set("after", reply.Next)
	}
}

// Namespaces lists those in which the caller may read a document.
func (c *Client) Namespaces(ctx context.Context, options ...Option) ([]string, error) {
	return allPages(ctx, c, newCall(http.MethodGet, "/v1/docs", nil, options), 0, func(p *page) []string { return p.Namespaces })
}

// Documents lists those of a namespace that the caller may read.
func (c *Client) Documents(ctx context.Context, namespace string, options ...Option) ([]Listed, error) {
	return allPages(ctx, c, newCall(http.MethodGet, "/v1/docs", []string{namespace}, options), 0, func(p *page) []Listed { return p.Documents })
}
