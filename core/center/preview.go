package center

import (
	"context"
	"errors"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/clients"
	"github.com/keelson-config/keelson/core/center/release"
)

// Preview is what a change would do.
type Preview struct {
	// Refusal is the error that the change would fail with, or nil.
	Refusal error
	// Diffs has an entry for each document, unless the change is too faulty to work out. Their To has no version.
	Diffs          []Diff
	ReviewRequired bool
	// Affected are the clients that would get the change: for a rollout, its canaries.
	Affected clients.List
}

// verdicts are the errors that judge the change itself, and so go in Preview.Refusal. Any other error is about the
// request or the cluster.
var verdicts = []error{
	core.ErrBadContent, core.ErrSchema, core.ErrRolloutInProgress, core.ErrVersionMismatch,
	core.ErrNotFound, core.ErrRefused, core.ErrTooLarge, core.ErrFull,
}

// preview makes a dry run of a change, for a caller who may read its documents. It leaves Affected empty.
func (c *Center) preview(
	ctx context.Context, caller *access.Caller, change release.Change,
) (preview Preview, warnings []string, err error) {
	for _, op := range change.Ops {
		if err := c.store.RequireHistory(caller, op.ID); err != nil {
			return preview, nil, err
		}
		preview.ReviewRequired = preview.ReviewRequired || c.reviews.Required(op.ID.Namespace)
	}
	dryRun, err := release.DryRun(ctx, c.store, change)
	if err != nil && !slices.ContainsFunc(verdicts, func(verdict error) bool { return errors.Is(err, verdict) }) {
		return preview, nil, err
	}
	preview.Refusal = c.store.Redact(caller, err)
	for i, after := range dryRun.After {
		after := *after // copied, because the parse cache may hold the original
		after.Version = 0
		diff, err := newDiff(dryRun.Before[i], &after)
		if err != nil {
			return preview, nil, err
		}
		preview.Diffs = append(preview.Diffs, diff)
	}
	return preview, c.store.DryRunWarnings(caller, dryRun), nil
}

func (c *Center) dryRun(ctx context.Context, caller *access.Caller, change release.Change) (Published, error) {
	preview, warnings, err := c.preview(ctx, caller, change)
	if err != nil {
		return Published{}, err
	}
	preview.Affected = c.clients.Affected(ctx, change)
	return Published{Result: core.Result{Warnings: warnings}, Preview: &preview}, nil
}

// PreviewProposal returns a proposal and, if it is open, what it would do to the current documents.
func (c *Center) PreviewProposal(
	ctx context.Context, caller *access.Caller, id string,
) (release.Proposal, *Preview, error) {
	proposal, change, err := c.reviews.Proposal(caller, id)
	if err != nil || change == nil {
		return proposal, nil, err
	}
	preview, _, err := c.preview(ctx, caller, *change)
	return proposal, &preview, err
}
