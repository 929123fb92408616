package sdk

import (
	"context"
	"net/http"
)

// Render returns the merged view NAMESPACE/PROFILE,PROFILE, in which the later profile wins.
// It is JSON unless Format asks for yaml, properties, env, dotenv or docker. It has no rollout's candidate, unless
// AsClient asks.
func (c *Client) Render(ctx context.Context, view string, options ...Option) (Document, error) {
	r, err := viewCall(http.MethodGet, view, append([]Option{stable}, options...))
	return c.readText(ctx, r, err)
}

// Explained is one key of a merged view, with where its value came from.
type Explained struct {
	Key string `json:"key"`
	Source
	// Removed means that the source took the key out of the view.
	Removed bool `json:"removed,omitempty"`
	// Overrides are the values that lost to this one, the latest first.
	Overrides []Source `json:"overrides"`
}

// Source is a value, and the version of the document that has it.
type Source struct {
	Value     string `json:"value"`
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	Version   uint64 `json:"version"`
}

// Explain says where each key of a merged view came from.
func (c *Client) Explain(ctx context.Context, view string, options ...Option) ([]Explained, error) {
	r, err := viewCall(http.MethodGet, view, append([]Option{stable, withQuery("explain", "true")}, options...))
	var reply struct{ Keys []Explained }
	if err == nil {
		err = c.decode(ctx, r, &reply)
	}
	return reply.Keys, err
}
