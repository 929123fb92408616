package center

import (
	"context"
	"errors"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

// Preview is what a change would do.
type Preview struct {
	// Refusal is why it would fail, if it would.
	Refusal error
	// Diffs has one for each document, unless the change is too faulty for that. Their To has no version.
	Diffs          []Diff
	ReviewRequired bool
	// Affected are the clients that would get the change: for a rollout, its canaries.
	Affected Holders
}

// verdicts are the refusals that say something about a change, and not about the request or the cluster.
var verdicts = []error{core.ErrBadContent, core.ErrSchema, core.ErrRolloutInProgress, core.ErrVersionMismatch, core.ErrNotFound, core.ErrRefused, core.ErrTooLarge, core.ErrFull}

// compare rehearses a change, and shows it to a caller who may read its documents.
func (c *Center) compare(ctx context.Context, caller *access.Caller, change Change) (preview Preview, warnings []string, err error) {
	for _, op := range change.Ops {
		if err := c.checkHistory(caller, op.ID); err != nil {
			return preview, nil, err
		}
		preview.ReviewRequired = preview.ReviewRequired || c.reviewed(op.ID.Namespace)
	}
	rehearsal, err := c.rehearse(ctx, change.Ops, change.Message, change.Rollout != nil)
	if err != nil && !slices.ContainsFunc(verdicts, func(verdict error) bool { return errors.Is(err, verdict) }) {
		return preview, nil, err
	}
	preview.Refusal = c.withhold(caller, err)
	for i, after := range rehearsal.After {
		after := *after // the parse cache may hold the original
		after.Version = 0
		diff, err := newDiff(rehearsal.Before[i], &after)
		if err != nil {
			return preview, nil, err
		}
		preview.Diffs = append(preview.Diffs, diff)
	}
	return preview, c.foresee(caller, rehearsal), nil
}

// foresee gives the warnings that a rehearsed change would get.
func (c *Center) foresee(caller *access.Caller, rehearsal core.DryRunResult) []string {
	warnings := rehearsal.Warnings
	for i, after := range rehearsal.After {
		if rehearsal.Before[i].Deleted && !after.Deleted {
			warnings = append(warnings, c.warnOfNamesakes(caller, after.ID)...)
		}
	}
	return warnings
}

func (c *Center) dryRun(ctx context.Context, caller *access.Caller, change Change) (Published, error) {
	preview, warnings, err := c.compare(ctx, caller, change)
	if err != nil {
		return Published{}, err
	}
	var ids []core.DocID
	for _, op := range change.Ops {
		ids = append(ids, op.ID)
	}
	preview.Affected = c.holders(ctx, ids)
	// A client of several of the documents counts once.
	preview.Affected.Clients = slices.CompactFunc(preview.Affected.Clients, func(a, b Holder) bool { return a.Identity() == b.Identity() })
	if change.Rollout != nil {
		canaries, _ := change.Rollout.selector(c.current(ids[0]).Version) // the plan has been checked
		preview.Affected.markCanaries(ids[0], &canaries)
		preview.Affected.Clients = slices.DeleteFunc(preview.Affected.Clients, func(h Holder) bool { return !h.Canary })
	}
	return Published{Result: core.Result{Warnings: warnings}, Preview: &preview}, nil
}
