package center

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/format"
)

// Change is a caller's request to write.
type Change struct {
	Ops     []core.Op
	Message string
	// IdempotencyKey, if set, makes a retry apply nothing new.
	IdempotencyKey string
	// Rollout, if set, makes the result of the one operation a candidate.
	Rollout *release.Plan
	// DryRun only tells what would happen. Propose leaves the change for a second person to approve.
	DryRun, Propose bool
	// KeepSiblingsVisible refuses to set a key in a new document that would hide a sibling from merged views, unless
	// the condition says that the document is meant to be new.
	KeepSiblingsVisible bool
}

// Published is what became of a change. For a dry run it has a Preview and no revision.
type Published struct {
	core.Result
	Preview  *Preview
	Proposal *release.Proposal
}

// Publish applies all of a change at one revision, or none of it.
func (c *Center) Publish(ctx context.Context, caller *access.Caller, change Change) (Published, error) {
	return access.Authorized(ctx, c.authority, caller, func(caller *access.Caller) (Published, error) {
		return c.publishOps(ctx, caller, change)
	})
}

func (c *Center) publishOps(ctx context.Context, caller *access.Caller, change Change) (Published, error) {
	var fingerprint []string
	if change.IdempotencyKey != "" {
		for _, op := range change.Ops {
			fingerprint = append(fingerprint, fmt.Sprint(op.Kind, op.Format, op.If), op.ID.String(), op.Key, op.Text)
			if op.Part != 0 || op.AsString {
				fingerprint = append(fingerprint, fmt.Sprint(op.Part, op.AsString))
			}
		}
	}
	hiding := refuseHiding(ctx, c.store, caller, change)
	if hiding != nil && (!change.DryRun || errors.Is(hiding, core.ErrStalePermit)) {
		return Published{}, hiding
	}
	published, err := c.publish(ctx, caller, change, fingerprint)
	if published.Preview != nil && hiding != nil {
		published.Preview.Refusal = hiding
	}
	return published, err
}

// Copy publishes the text and format of from as the next version of the document in the change's one Op. That is a
// rollback if both are the same document, and otherwise a clone.
func (c *Center) Copy(ctx context.Context, caller *access.Caller, from Ref, change Change) (Published, error) {
	return access.Authorized(ctx, c.authority, caller, func(caller *access.Caller) (Published, error) {
		return c.publishCopy(ctx, caller, from, change)
	})
}

func (c *Center) publishCopy(ctx context.Context, caller *access.Caller, from Ref, change Change) (Published, error) {
	op := change.Ops[0]
	// The text is left out, so that a retry is the same request even if the source has changed since.
	fingerprint := []string{"copy", from.ID.String(), op.ID.String(), fmt.Sprint(from.Version, op.If)}
	if err := caller.Require(access.Editor, op.ID); err != nil {
		return Published{}, err
	}
	source, err := c.Document(ctx, caller, from.ID, from.Version)
	if err != nil {
		if change.DryRun {
			return Published{}, err
		}
		once, _ := change.idempotency(caller, fingerprint)
		fail := func() (release.Outcome, error) { return release.Outcome{}, err }
		outcome, err := c.reviews.UnlessRepeated(caller, once, change.Propose, fail)
		return Published{Result: outcome.Result, Proposal: outcome.Proposal}, err
	}
	change.Ops = []core.Op{{Kind: core.PutText, ID: op.ID, If: op.If, Text: source.Text, Format: source.Format}}
	return c.publish(ctx, caller, change, fingerprint)
}

// publish commits, proposes, rolls out or previews a change. The strings in request identify it for its idempotency
// key, so a retry must repeat them.
func (c *Center) publish(
	ctx context.Context, caller *access.Caller, change Change, fingerprint []string,
) (published Published, err error) {
	for _, op := range change.Ops {
		if err := caller.Require(access.Editor, op.ID); err != nil {
			return published, err
		}
	}
	write := core.Write{Ops: change.Ops, Author: caller.Name, Message: change.Message}
	if write.Once, err = change.idempotency(caller, fingerprint); err != nil {
		return published, err
	}
	if !change.DryRun && !change.Propose && change.Rollout == nil {
		published.Result, err = c.committer.commit(ctx, caller, write)
		return published, c.store.Redact(caller, err)
	}

	if change.Rollout != nil {
		plan, err := change.Rollout.Checked(change.Ops)
		if err != nil {
			return published, err
		}
		change.Rollout = &plan
	}
	if err := c.store.Linearize(ctx, caller); err != nil {
		return published, err
	}
	if change.Rollout != nil {
		if err := c.store.RefuseProfile(caller, change.Ops[0].ID); err != nil {
			return published, err
		}
	}
	planned := release.Change{Ops: change.Ops, Message: change.Message, Rollout: change.Rollout}
	if change.DryRun {
		return c.dryRun(ctx, caller, planned)
	}
	outcome, err := c.reviews.UnlessRepeated(caller, write.Once, change.Propose, func() (release.Outcome, error) {
		if change.Propose {
			return c.reviews.Propose(ctx, caller, planned, write.Once)
		}
		result, err := c.rollouts.Start(ctx, caller, write, release.Rollout{Plan: *change.Rollout, Author: caller.Name})
		return release.Outcome{Result: result}, err
	})
	return Published{Result: outcome.Result, Proposal: outcome.Proposal}, err
}

// idempotency returns nil for a change without an idempotency key.
func (change *Change) idempotency(caller *access.Caller, fingerprint []string) (*core.Idempotency, error) {
	if change.IdempotencyKey == "" {
		return nil, nil
	}
	fingerprint = append(fingerprint, change.Message)
	if change.Propose || change.Rollout != nil {
		plan := cmp.Or(change.Rollout, &release.Plan{})
		fingerprint = append(fingerprint, fmt.Sprint(change.Propose, plan.Audience, plan.Threshold))
	}
	return callerstore.Idempotency(caller, change.IdempotencyKey, fingerprint...)
}

// Adviser returns warnings about an operation that has been applied. The operation's Format is the document's.
type Adviser func(core.Op) []string

// AddAdviser lets a protocol warn of what its clients would misread. Call it before serving.
func (c *Center) AddAdviser(advise Adviser) {
	c.committer.advisers = append(c.committer.advisers, advise)
}

// committer commits the writes that publish documents, both ordinary ones and approved proposals.
type committer struct {
	store    *callerstore.Store
	rollouts *release.Rollouts
	advisers []Adviser
}

// commit applies a write, and adds the warnings that depend on what else is stored.
func (c *committer) commit(ctx context.Context, caller *access.Caller, write core.Write) (core.Result, error) {
	for _, op := range write.Ops {
		if op.Kind == core.DeleteDocument {
			write.Records = append(write.Records, c.rollouts.ForgetEnded(op.ID)...)
		}
	}
	result, err := c.store.Commit(ctx, caller, write)
	if err != nil {
		return result, err
	}
	for _, op := range write.Ops {
		doc := c.store.Unchecked(op.ID)
		if doc.Created == result.Revision && !doc.Deleted {
			result.Warnings = append(result.Warnings, c.store.WarnOfSiblings(caller, op.ID)...)
		}
		op.Format = doc.Format
		for _, advise := range c.advisers {
			result.Warnings = append(result.Warnings, advise(op)...)
		}
	}
	return result, nil
}

// IsBinary reports whether a whole text for the document, in the format that is asked for if any, would be binary.
func (c *Center) IsBinary(
	ctx context.Context, caller *access.Caller, id core.DocID, asked format.Format,
) (bool, error) {
	if asked == "" && c.store.Unchecked(id).NextFormat("") == format.Binary {
		// The write will name the format explicitly, so this node must first be sure of the current one.
		if _, err := c.Linearize(ctx, caller); err != nil {
			return false, err
		}
	}
	// An unknown format is left for the write to refuse.
	next, _ := format.Named(string(c.store.Unchecked(id).NextFormat(asked)))
	return next == format.Binary, nil
}
