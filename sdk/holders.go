package sdk

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
)

// Holder is a client of a document.
type Holder struct {
	// Name is empty if the client gave none.
	Name    string `json:"name"`
	Address string `json:"address"`
	// Protocol is "native", "seata", "duic" or "spring".
	Protocol string `json:"protocol"`
	// Labels are KEY=VALUE, with commas between.
	Labels   string `json:"labels"`
	Agent    string `json:"agent"`
	User     string `json:"user"`
	Document string `json:"document"`
	Node     string `json:"node"`
	// Connected is false for a client that has read the document lately, but is not watching it.
	Connected bool      `json:"connected"`
	Seen      time.Time `json:"seen"`
	// Version is the last that it was sent, or 0 if that is no longer kept.
	Version uint64 `json:"version"`
	Canary  bool   `json:"canary"`
	// Status is what it last reported, of ReportedVersion: "applied", or "rejected" with a Reason.
	Status          string `json:"status,omitempty"`
	Reason          string `json:"reason,omitempty"`
	ReportedVersion uint64 `json:"reportedVersion,omitempty"`
}

// Holders lists the clients of a document, across the cluster.
type Holders struct {
	Clients []Holder `json:"clients"`
	// Incomplete names the nodes that did not answer, or have too many clients to list.
	Incomplete []string `json:"incomplete"`
}

// Clients lists the clients of a document, or of each document of a merged view. It requires an editor of them.
func (c *Client) Clients(ctx context.Context, docOrView string, options ...Option) (holders Holders, err error) {
	if !strings.ContainsAny(docOrView, ",~") {
		// If no document has this name, it may be a view of one profile.
		if holders, err = readDoc[Holders](ctx, c, docOrView, options, "clients"); !errors.Is(err, ErrNotFound) {
			return holders, err
		}
	}
	r, err := viewCall(http.MethodGet, docOrView, options, "clients")
	if err == nil {
		err = c.decode(ctx, r, &holders)
	}
	return holders, err
}
