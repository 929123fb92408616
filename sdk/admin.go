package sdk

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
)

// The calls in this file require an admin of everything. Each is safe to repeat.

// changeCluster sends a change to the cluster's members or leader, under a new idempotency key.
func (c *Client) changeCluster(ctx context.Context, r call) error {
	IdempotencyKey(rand.Text())(&r)
	return c.decode(ctx, r, &struct{}{})
}

// RemoveNode takes a member out for good; it then stops by itself. It is ErrRefused if the rest would lack a quorum.
func (c *Client) RemoveNode(ctx context.Context, id string) error {
	return c.changeCluster(ctx, newCall(http.MethodDelete, "/v1/cluster/nodes", []string{id}, nil))
}

// PromoteNode gives a non-voter a vote.
func (c *Client) PromoteNode(ctx context.Context, id string) error {
	return c.changeCluster(ctx, newCall(http.MethodPost, "/v1/cluster/nodes", []string{id, "promote"}, nil))
}

// TransferLeadership makes a voter the leader or, for an empty id, any other that is healthy.
func (c *Client) TransferLeadership(ctx context.Context, id string) error {
	return c.changeCluster(ctx, newCall(http.MethodPost, "/v1/cluster/transfer", nil, []Option{withQuery("to", id)}))
}

// Verification is what Verify found.
type Verification struct {
	OK       bool   `json:"ok"`
	Revision uint64 `json:"revision"`
	Nodes    []struct {
		ID      string `json:"id"`
		Hash    string `json:"hash"`
		Problem string `json:"problem,omitempty"`
	} `json:"nodes"`
}

// Verify has every member check its engine, log and snapshot, and compares their states at one revision.
func (c *Client) Verify(ctx context.Context) (result Verification, err error) {
	err = c.decode(ctx, newCall(http.MethodPost, "/v1/cluster/verify", nil, nil), &result)
	return result, err
}

// Backup returns the whole state at one revision, for `keelson restore`. The caller must close it.
// A read fails if the backup is cut short. With Local it works without a leader.
func (c *Client) Backup(ctx context.Context, options ...Option) (backup io.ReadCloser, err error) {
	r := newCall(http.MethodGet, "/v1/backup", nil, options)
	err = c.send(ctx, r, func(_ responder, response *http.Response) error {
		backup = response.Body
		return nil
	})
	return backup, err
}
