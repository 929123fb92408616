package sdk

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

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

func viewCall(method, view string, options []Option, rest ...string) (call, error) {
	namespace, profiles, err := splitName(view, "NAMESPACE/PROFILE,PROFILE")
	return newCall(method, "/v1/config", append([]string{namespace, profiles}, rest...), options), err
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
