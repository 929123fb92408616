package sdk

import (
	"context"
	"net/http"
	"time"
)

// Proposal is a change that waits for a second person.
type Proposal struct {
	ID string `json:"id"`
	// State is "open", "approved", "declined", "withdrawn" or "renewed".
	State  string `json:"state"`
	Author string `json:"author"`
	// Person is the user who may not approve it: the author or, if that is a token, the user who created the token.
	Person  string    `json:"person"`
	Message string    `json:"message"`
	Time    time.Time `json:"time"`
	Changes []struct {
		Namespace string `json:"namespace"`
		DataID    string `json:"dataId"`
		// Op is "put", "delete", "set-key" or "delete-key".
		Op       string `json:"op"`
		Key      string `json:"key,omitempty"`
		Format   string `json:"format,omitempty"`
		Part     int    `json:"part,omitempty"`
		AsString bool   `json:"string,omitempty"`
		// Base is the version that the change was made to, or 0 for a new document.
		Base uint64 `json:"base"`
	} `json:"changes"`
	// Rollout is set if approval starts one, instead of publishing.
	Rollout *RolloutPlan `json:"rollout,omitempty"`
	// Stale means that one of its documents has changed since, so its author must renew it.
	Stale bool `json:"stale"`
	// Preview is set by Client.Proposal, for an open one.
	Preview *Preview `json:"preview,omitempty"`

	DecidedBy string    `json:"decidedBy,omitempty"`
	Decided   time.Time `json:"decided,omitzero"`
	Comment   string    `json:"comment,omitempty"`
	RenewedAs string    `json:"renewedAs,omitempty"`
}

// RequireReview says whether a namespace's changes need approval. It requires an admin of all of it.
func (c *Client) RequireReview(ctx context.Context, namespace string, required bool) (Result, error) {
	body := mustMarshal(map[string]bool{"required": required})
	return c.write(ctx, newCall(http.MethodPut, "/v1/review", []string{namespace}, nil), body)
}

// ReviewedNamespaces lists the namespaces that require review.
func (c *Client) ReviewedNamespaces(ctx context.Context, options ...Option) ([]string, error) {
	var reply page
	err := c.decode(ctx, newCall(http.MethodGet, "/v1/review", nil, options), &reply)
	return reply.Namespaces, err
}

// Proposals lists the open proposals and the latest closed ones, newest first.
func (c *Client) Proposals(ctx context.Context, options ...Option) ([]Proposal, error) {
	var reply struct{ Proposals []Proposal }
	err := c.decode(ctx, newCall(http.MethodGet, "/v1/proposals", nil, options), &reply)
	return reply.Proposals, err
}

// Proposal returns one proposal, with a preview of its effect on the current documents.
func (c *Client) Proposal(ctx context.Context, id string) (proposal Proposal, err error) {
	if id == "" {
		return proposal, errNoProposalID
	}
	err = c.decode(ctx, newCall(http.MethodGet, "/v1/proposals", []string{id}, nil), &proposal)
	return proposal, err
}

var errNoProposalID = errorf(ErrInvalid, "the proposal's id is empty")

func (c *Client) decide(ctx context.Context, id, decision, comment string) (Result, error) {
	if id == "" {
		return Result{}, errNoProposalID
	}
	body := mustMarshal(map[string]string{"comment": comment})
	return c.write(ctx, newCall(http.MethodPost, "/v1/proposals", []string{id, decision}, nil), body)
}

// ApproveProposal publishes a proposal, or starts its rollout. It requires the login of an editor
// other than its author, and is ErrVersionMismatch for a stale one.
func (c *Client) ApproveProposal(ctx context.Context, id, comment string) (Result, error) {
	return c.decide(ctx, id, "approve", comment)
}

// DeclineProposal closes a proposal. From its author, that withdraws it.
func (c *Client) DeclineProposal(ctx context.Context, id, comment string) (Result, error) {
	return c.decide(ctx, id, "decline", comment)
}

// RenewProposal replaces the caller's proposal with one, in the Result, that makes the same edits to today's documents.
func (c *Client) RenewProposal(ctx context.Context, id, comment string) (Result, error) {
	return c.decide(ctx, id, "renew", comment)
}
