package native

import (
	"context"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/transport/internal/web"
)

func listReviewed(r *web.Request) error {
	return r.ReplyJSON(map[string]any{"namespaces": r.Center.Reviews().Namespaces(r.Caller)})
}

func putReview(r *web.Request) error {
	var body struct {
		Required *bool `json:"required"`
	}
	if err := r.DecodeJSON(maxLoginSize, &body); err != nil {
		return err
	}
	if body.Required == nil {
		return core.Errorf(core.ErrInvalid, `send {"required": true} or {"required": false}`)
	}
	return written(r)(r.Center.Reviews().SetRequired(r.Ctx(), accessRequest(r), r.Segment("ns"), *body.Required))
}

func listProposals(r *web.Request) error {
	return r.ReplyJSON(map[string]any{"proposals": r.Center.Reviews().Proposals(r.Caller)})
}

func getProposal(r *web.Request) error {
	proposal, outcome, err := r.Center.PreviewProposal(r.Ctx(), r.Caller, r.Segment("id"))
	if err != nil {
		return err
	}
	answer := struct {
		release.Proposal
		Preview *preview `json:"preview,omitempty"`
	}{Proposal: proposal}
	if outcome != nil {
		answer.Preview = new(previewOf(r, outcome))
	}
	return r.ReplyJSON(answer)
}

func deciding(decide func(*release.Reviews, context.Context, release.Decision) (release.Outcome, error)) web.Handler {
	return writing(func(r *web.Request) error {
		var body struct {
			Comment string `json:"comment"`
		}
		if err := decodeOptional(r, &body); err != nil {
			return err
		}
		decision := release.Decision{Request: accessRequest(r), Proposal: r.Segment("id"), Comment: body.Comment}
		outcome, err := decide(r.Center.Reviews(), r.Ctx(), decision)
		return published(r)(center.Published{Result: outcome.Result, Proposal: outcome.Proposal}, err)
	})
}
