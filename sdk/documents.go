package sdk

import (
	"context"
	"net/http"
	"time"
)

// Document is one version of a document.
type Document struct {
	// Text has the bytes themselves, also of a binary document.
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

// InPart says which part a key is in, for a document that has several parts or a condition. It is zero in any other.
type InPart struct {
	// Part counts from 1.
	Part int `json:"part,omitempty"`
	// Condition is the profiles that the part is for, or empty if it always counts.
	Condition string `json:"condition,omitempty"`
}

// PartKey is a flat key with its value in one part.
type PartKey struct {
	InPart
	Key   string `json:"key"`
	Value string `json:"value"`
}

// PartKeys is Keys for every part, in the order of the text. It also has the values that wait for a profile, or that a
// later part hides.
func (c *Client) PartKeys(ctx context.Context, doc string, options ...Option) ([]PartKey, error) {
	options = append([]Option{withQuery("parts", "true")}, options...)
	reply, err := readDoc[struct{ Keys []PartKey }](ctx, c, doc, options, "keys")
	return reply.Keys, err
}

// Deleted makes Documents list the deleted documents instead, each described by its deletion,
// and Namespaces those that have any. History and Rollback bring one back.
func Deleted() Option { return withQuery("deleted", "true") }

// Namespaces lists the namespaces in which the caller may read a document.
func (c *Client) Namespaces(ctx context.Context, options ...Option) ([]string, error) {
	r := newCall(http.MethodGet, "/v1/docs", nil, options)
	return allPages(ctx, c, r, 0, func(p *page) []string { return p.Namespaces })
}

// Documents lists the documents of a namespace that the caller may read.
func (c *Client) Documents(ctx context.Context, namespace string, options ...Option) ([]Listed, error) {
	r := newCall(http.MethodGet, "/v1/docs", []string{namespace}, options)
	return allPages(ctx, c, r, 0, func(p *page) []Listed { return p.Documents })
}
