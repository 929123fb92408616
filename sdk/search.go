package sdk

import (
	"context"
	"net/http"
)

// Query asks for the names, keys and values that contain Text, in either case.
type Query struct {
	Text string
	// Namespace, if set, narrows the search.
	Namespace string
	// Limit is the most documents to return; 0 is all.
	Limit int
}

// Hit is a document that matches a query.
type Hit struct {
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	Version   uint64 `json:"version"`
	// InName is set when NAMESPACE/DATAID itself matches.
	InName  bool    `json:"inName"`
	Matches []Match `json:"matches"`
	// Omitted counts the matches past the hundred that one Hit holds.
	Omitted int `json:"omitted"`
}

// Match is a key whose path or value matches or, in plain text, a line. A long value is cut to the part around the
// match.
type Match struct {
	Key   string `json:"key,omitempty"`
	Line  int    `json:"line,omitempty"`
	Value string `json:"value"`
	InPart
}

// Search looks through the documents that the caller may read, in order of name.
func (c *Client) Search(ctx context.Context, query Query, options ...Option) ([]Hit, error) {
	what := []Option{withQuery("q", query.Text), withQuery("namespace", query.Namespace)}
	r := newCall(http.MethodGet, "/v1/search", nil, append(what, options...))
	return allPages(ctx, c, r, query.Limit, func(p *page) []Hit { return p.Results })
}
