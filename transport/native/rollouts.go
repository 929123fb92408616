package native

import (
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

func listRollouts(r *web.Request) error {
	return r.ReplyJSON(map[string]any{"rollouts": r.Center.Rollouts().List(r.Caller)})
}

func getRollout(r *web.Request) error {
	rollout, candidate, err := r.Center.Rollouts().Get(r.Caller, docID(r))
	if err != nil {
		return err
	}
	return r.ReplyJSON(struct {
		release.Rollout
		Content *string `json:"content,omitempty"`
	}{rollout, candidate})
}

func startRollout(r *web.Request) error {
	op := core.Op{ID: docID(r)}
	if err := mayWrite(r); err != nil {
		return err
	}
	var body struct {
		release.Plan
		Content *string       `json:"content"`
		Format  format.Format `json:"format"`
		Key     string        `json:"key"`
		Value   *string       `json:"value"`
		keyOptions
	}
	// JSON's escapes take up to six times a text's bytes.
	err := r.DecodeJSON(6*r.Center.Limits().DocumentSize+maxAccessRequestSize, &body)
	switch {
	case err != nil:
		return err
	case body.Content != nil && body.Key == "" && body.Value == nil && body.keyOptions == keyOptions{}:
		op.Kind, op.Text, op.Format = core.PutText, *body.Content, body.Format
	case body.Content == nil && body.Value != nil && body.Format == "":
		op.Kind, op.Key, op.Text = core.SetKey, body.Key, *body.Value
		op.Part, op.AsString = body.Part, body.AsString
	default:
		return core.Errorf(core.ErrInvalid,
			`a rollout takes the candidate's "content", or else a "key" and its "value"`)
	}
	if op.If, err = r.Condition(); err != nil {
		return err
	}
	change, err := changeOf(r, op)
	if err != nil {
		return err
	}
	change.Rollout = &body.Plan
	return published(r)(r.Center.Publish(r.Ctx(), r.Caller, change))
}

// stepping serves a step of the rollout in progress, or only of the one that ?rollout= names.
func stepping(take func(*web.Request, release.Step) (core.Result, error)) web.Handler {
	return writing(func(r *web.Request) error {
		id, err := r.Positive("rollout")
		if err != nil {
			return err
		}
		return written(r)(take(r, release.Step{Request: accessRequest(r), Doc: docID(r), Rollout: id}))
	}, "rollout")
}

func widenRollout(r *web.Request, step release.Step) (core.Result, error) {
	var more release.Audience
	if err := r.DecodeJSON(maxAccessRequestSize, &more); err != nil {
		return core.Result{}, err
	}
	return r.Center.Rollouts().Widen(r.Ctx(), step, more)
}

func promoteRollout(r *web.Request, step release.Step) (core.Result, error) {
	return r.Center.Rollouts().Promote(r.Ctx(), step)
}

func abortRollout(r *web.Request, step release.Step) (core.Result, error) {
	var body struct {
		Reason string `json:"reason"`
	}
	if err := decodeOptional(r, &body); err != nil {
		return core.Result{}, err
	}
	return r.Center.Rollouts().Abort(r.Ctx(), step, body.Reason)
}

// decodeOptional is for a short body that may be left out.
func decodeOptional(r *web.Request, into any) error {
	if r.Request.ContentLength == 0 {
		return nil
	}
	return r.DecodeJSON(8*core.MaxMessageSize, into)
}
