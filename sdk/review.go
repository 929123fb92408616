package sdk

import (
	"context"
	"net/http"
	"time"
)

// DryRun makes a write to documents change nothing. Its Result has a Preview, also beside the error that the write would have had.
func DryRun() Option { return withQuery("dry-run", "true") }

// Propose leaves a write to documents for a second person to approve. Its Result has the Proposal.
func Propose() Option { return withQuery("propose", "true") }

// Preview is what a change would do.
type Preview struct {
	// Problem is why it would be refused, if it would.
	Problem *Error `json:"problem,omitempty"`
	// ReviewRequired means that it can only be proposed.
	ReviewRequired bool              `json:"reviewRequired"`
	Changes        []PreviewedChange `json:"changes"`
	// Affected counts, in a dry run, each document's clients that would get the change. Holders has up to 100 of them.
	Affected int `json:"affected,omitempty"`
	*Holders
}

// PreviewedChange is one document's part in a Preview.
type PreviewedChange struct {
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	// Version is the current one, or 0 if there is none.
	Version uint64 `json:"version"`
	Deleted bool   `json:"deleted"`
	Content string `json:"content"`
	// Diff is a unified diff.
	Diff string      `json:"diff"`
	Keys []KeyChange `json:"keys"`
}

// rehearse sends a dry run.
func (c *Client) rehearse(ctx context.Context, r call) (Result, error) {
	r.header.Del("Idempotency-Key") // it has no outcome to be unsure of
	var reply struct {
		Preview
		OK       bool
		Warnings []string
	}
	if err := c.decode(ctx, r, &reply); err != nil {
		return Result{}, err
	}
	result := Result{Warnings: reply.Warnings, Preview: &reply.Preview}
	switch {
	case reply.Problem != nil:
		return result, reply.Problem
	case !reply.OK:
		return Result{}, r.unexpected()
	}
	return result, nil
}

// Proposal is a change that waits for a second person.
type Proposal struct {
	ID string `json:"id"`
	// State is "open", "approved", "declined", "withdrawn" or "renewed".
	State   string    `json:"state"`
	Author  string    `json:"author"`
	Message string    `json:"message"`
	Time    time.Time `json:"time"`
	Changes []struct {
		Namespace string `json:"namespace"`
		DataID    string `json:"dataId"`
		// Op is "put", "delete", "set-key" or "delete-key".
		Op     string `json:"op"`
		Key    string `json:"key,omitempty"`
		Format string `json:"format,omitempty"`
		// Base is the version that the change was made to, or 0 for a new document.
		Base uint64 `json:"base"`
	} `json:"changes"`
	// Rollout is set if approval starts one, instead of publishing.
	Rollout *RolloutPlan `json:"rollout,omitempty"`
	// Stale means that a base has moved, so that its author must renew it.
	Stale bool `json:"stale"`
	// Preview is set by Client.Proposal, for an open one.
	Preview *Preview `json:"preview,omitempty"`

	DecidedBy string    `json:"decidedBy,omitempty"`
	Decided   time.Time `json:"decided,omitzero"`
	Comment   string    `json:"comment,omitempty"`
	RenewedAs string    `json:"renewedAs,omitempty"`
}

// RequireReview says whether a namespace's changes need approval. It takes an admin of all of it.
func (c *Client) RequireReview(ctx context.Context, namespace string, required bool) (Result, error) {
	return c.write(ctx, newCall(http.MethodPut, "/v1/review", []string{namespace}, nil), mustMarshal(map[string]bool{"required": required}))
}

// ReviewedNamespaces lists those that require review.
func (c *Client) ReviewedNamespaces(ctx context.Context, options ...Option) ([]string, error) {
	var reply page
	err := c.decode(ctx, newCall(http.MethodGet, "/v1/review", nil, options), &reply)
	return reply.Namespaces, err
}

// Proposals lists the open ones and the latest closed ones, newest first.
func (c *Client) Proposals(ctx context.Context, options ...Option) ([]Proposal, error) {
	var reply struct{ Proposals []Proposal }
	err := c.decode(ctx, newCall(http.MethodGet, "/v1/proposals", nil, options), &reply)
	return reply.Proposals, err
}

// Proposal returns one, with what it would make of today's documents.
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
	return c.write(ctx, newCall(http.MethodPost, "/v1/proposals", []string{id, decision}, nil), mustMarshal(map[string]string{"comment": comment}))
}

// ApproveProposal publishes a proposal, or starts its rollout. It takes the login of an editor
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
