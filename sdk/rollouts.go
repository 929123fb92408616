package sdk

import (
	"context"
	"math"
	"net/http"
	"time"
	"unicode/utf8"
)

// Audience picks canaries: the clients that any one of its parts selects.
type Audience struct {
	// Percent goes by a client's name. Raising it only adds clients.
	Percent float64 `json:"percent"`
	// Labels are KEY=VALUE. Every client has the label name=NAME.
	Labels []string `json:"labels"`
	// Addresses are as in a Rule.
	Addresses []string `json:"addresses"`
}

// check refuses a number that JSON cannot express. The server checks the rest.
func (a Audience) check() error {
	if math.IsNaN(a.Percent) || math.IsInf(a.Percent, 0) {
		return errorf(ErrInvalid, "percent is from 0 to 100, not %v", a.Percent)
	}
	return nil
}

// RolloutPlan says who gets a candidate, and how many of them must reject it to abort the rollout.
type RolloutPlan struct {
	Audience
	// Threshold defaults to 1.
	Threshold int `json:"threshold"`
}

// Candidate is a document's new Text or, if Key is set, the document with Text as that key's value.
type Candidate struct {
	Key, Text string
	// Format is for a whole text. The default is the document's, but binary must be named.
	Format string
	// Part and AsString are for a key, as the options of those names are for Set.
	Part     int
	AsString bool
}

// Rollout serves a candidate text of one document to some clients.
type Rollout struct {
	// ID is the version at which it started.
	ID        uint64 `json:"id"`
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	// State is "active", "promoted" or "aborted".
	State string `json:"state"`
	RolloutPlan
	// Base is the version that the document had before.
	Base uint64 `json:"base"`
	// Text is the candidate's, in base64 if the Format is binary. It is nil in a list, and once it has been promoted.
	Text       *string   `json:"content,omitempty"`
	Format     string    `json:"format"`
	Author     string    `json:"author"`
	ApprovedBy string    `json:"approvedBy,omitempty"`
	Message    string    `json:"message"`
	Started    time.Time `json:"started"`
	Rejections []struct {
		Client string    `json:"client"`
		Reason string    `json:"reason"`
		Time   time.Time `json:"time"`
	} `json:"rejections"`

	Ended   time.Time `json:"ended,omitzero"`
	EndedBy string    `json:"endedBy,omitempty"`
	// Reason says why it was aborted.
	Reason string `json:"reason,omitempty"`
}

// StartRollout serves a candidate to canaries, and takes the options of a write. The result's Version is the rollout's
// id. Until it is promoted or aborted, other writes to the document fail with ErrRolloutInProgress.
func (c *Client) StartRollout(
	ctx context.Context, doc string, candidate Candidate, plan RolloutPlan, options ...Option,
) (Result, error) {
	if err := plan.check(); err != nil {
		return Result{}, err
	}
	content, ok := jsonContent(candidate.Text, candidate.Format)
	if !ok || !utf8.ValidString(candidate.Key) {
		return Result{}, errorf(ErrBadContent, "the candidate for %s is not UTF-8", doc)
	}
	body := struct {
		RolloutPlan
		Content  *string `json:"content,omitempty"`
		Format   string  `json:"format,omitempty"`
		Key      string  `json:"key,omitempty"`
		Value    *string `json:"value,omitempty"`
		Part     int     `json:"part,omitempty"`
		AsString bool    `json:"string,omitempty"`
	}{
		RolloutPlan: plan, Content: &content, Format: candidate.Format, Key: candidate.Key, Part: candidate.Part,
		AsString: candidate.AsString,
	}
	if candidate.Key != "" {
		body.Content, body.Value = nil, &candidate.Text
	}
	return c.writeDoc(ctx, http.MethodPost, doc, string(mustMarshal(body)), options, "rollout")
}

// WidenRollout adds canaries. Its Percent, unless 0, is the new total.
func (c *Client) WidenRollout(ctx context.Context, doc string, more Audience, options ...Option) (Result, error) {
	if err := more.check(); err != nil {
		return Result{}, err
	}
	return c.writeDoc(ctx, http.MethodPost, doc, string(mustMarshal(more)), options, "rollout", "widen")
}

// PromoteRollout publishes the candidate to everyone.
func (c *Client) PromoteRollout(ctx context.Context, doc string, options ...Option) (Result, error) {
	return c.writeDoc(ctx, http.MethodPost, doc, "", options, "rollout", "promote")
}

// AbortRollout takes the canaries back to the stable text.
func (c *Client) AbortRollout(ctx context.Context, doc, reason string, options ...Option) (Result, error) {
	body := mustMarshal(map[string]string{"reason": reason})
	return c.writeDoc(ctx, http.MethodPost, doc, string(body), options, "rollout", "abort")
}

// Rollout returns a document's rollout in progress or, failing that, its last.
func (c *Client) Rollout(ctx context.Context, doc string, options ...Option) (Rollout, error) {
	return readDoc[Rollout](ctx, c, doc, options, "rollout")
}

// Rollouts lists each document's rollout in progress or else its last, newest first.
func (c *Client) Rollouts(ctx context.Context, options ...Option) ([]Rollout, error) {
	var reply struct{ Rollouts []Rollout }
	err := c.decode(ctx, newCall(http.MethodGet, "/v1/rollouts", nil, options), &reply)
	return reply.Rollouts, err
}
