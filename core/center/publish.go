package center

import (
	"context"
	"errors"
	"fmt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
)

// Change is a caller's request to write.
type Change struct {
	Ops     []core.Op
	Message string
	// IdempotencyKey, if set, makes a retry apply nothing new.
	IdempotencyKey string
	// Rollout, if set, makes the result of the one operation a candidate.
	Rollout *RolloutPlan
	// DryRun only tells what would happen. Propose leaves the change for a second person to approve.
	DryRun, Propose bool
	// MindProfiles refuses to set a key in a new document that would hide another from merged views, unless its condition says that it is new.
	MindProfiles bool
}

// Published is what became of a change. For a dry run it has a Preview and no revision.
type Published struct {
	core.Result
	Preview  *Preview
	Proposal *Proposal
}

// Publish applies all of a change at one revision, or none of it.
func (c *Center) Publish(ctx context.Context, caller *access.Caller, change Change) (Published, error) {
	return access.Authorized(ctx, c.authority, caller, func(caller *access.Caller) (Published, error) {
		return c.publishOps(ctx, caller, change)
	})
}

func (c *Center) publishOps(ctx context.Context, caller *access.Caller, change Change) (Published, error) {
	var request []string
	if change.IdempotencyKey != "" {
		for _, op := range change.Ops {
			request = append(request, fmt.Sprint(op.Kind, op.Format, op.If), op.ID.String(), op.Key, op.Text)
			if op.Part != 0 || op.AsString {
				request = append(request, fmt.Sprint(op.Part, op.AsString))
			}
		}
	}
	hiding := c.refuseHiding(ctx, caller, change)
	if hiding != nil && (!change.DryRun || errors.Is(hiding, core.ErrStalePermit)) {
		return Published{}, hiding
	}
	published, err := c.publish(ctx, caller, change, request)
	if published.Preview != nil && hiding != nil {
		published.Preview.Refusal = hiding
	}
	return published, err
}

// Copy publishes the text and format of from as the next version of the change's one Op:
// a rollback if that is the same document, and else a clone.
func (c *Center) Copy(ctx context.Context, caller *access.Caller, from Ref, change Change) (Published, error) {
	return access.Authorized(ctx, c.authority, caller, func(caller *access.Caller) (Published, error) {
		return c.publishCopy(ctx, caller, from, change)
	})
}

func (c *Center) publishCopy(ctx context.Context, caller *access.Caller, from Ref, change Change) (Published, error) {
	op := change.Ops[0]
	// A retry is the same request, whatever has become of the source since.
	request := []string{"copy", from.ID.String(), op.ID.String(), fmt.Sprint(from.Version, op.If)}
	if err := caller.Require(access.Editor, op.ID); err != nil {
		return Published{}, err
	}
	source, err := c.Document(ctx, caller, from.ID, from.Version)
	if err != nil {
		if change.DryRun {
			return Published{}, err
		}
		once, _ := change.once(caller, request)
		return c.unlessRepeated(caller, once, change.Propose, func() (Published, error) { return Published{}, err })
	}
	change.Ops = []core.Op{{Kind: core.PutText, ID: op.ID, If: op.If, Text: source.Text, Format: source.Format}}
	return c.publish(ctx, caller, change, request)
}

// publish takes the parts that identify the request, which a retry must repeat.
func (c *Center) publish(ctx context.Context, caller *access.Caller, change Change, request []string) (published Published, err error) {
	for _, op := range change.Ops {
		if err := caller.Require(access.Editor, op.ID); err != nil {
			return published, err
		}
	}
	write := core.Write{Ops: change.Ops, Author: caller.Name, Message: change.Message}
	if write.Once, err = change.once(caller, request); err != nil {
		return published, err
	}
	if !change.DryRun && !change.Propose && change.Rollout == nil {
		published.Result, err = c.commit(ctx, caller, write)
		return published, c.withhold(caller, err)
	}

	if change.Rollout != nil {
		plan, err := change.Rollout.checked(change.Ops)
		if err != nil {
			return published, err
		}
		change.Rollout = &plan
	}
	if err := c.store.Linearize(ctx, caller); err != nil {
		return published, err
	}
	if change.Rollout != nil {
		if err := c.refuseProfile(caller, change.Ops[0].ID); err != nil {
			return published, err
		}
	}
	if change.DryRun {
		return c.dryRun(ctx, caller, change)
	}
	return c.unlessRepeated(caller, write.Once, change.Propose, func() (published Published, err error) {
		if change.Propose {
			return c.propose(ctx, caller, newProposalID(write.Once), change, core.Write{Once: write.Once})
		}
		published.Result, err = c.startRollout(ctx, caller, write, Rollout{RolloutPlan: *change.Rollout, Author: caller.Name})
		return published, err
	})
}

// commit adds the warnings that depend on what else is stored.
func (c *Center) commit(ctx context.Context, caller *access.Caller, write core.Write) (core.Result, error) {
	// The guard lets no deletion through during a rollout, so these records are an ended one's.
	for _, op := range write.Ops {
		if op.Kind == core.DeleteDocument && c.has(recordOf(endedRecords, op.ID)) {
			write.Records = append(write.Records, core.RemoveRecord(endedRecords, op.ID.String()), core.RemoveRecord(candidateRecords, op.ID.String()))
		}
	}
	result, err := c.store.Commit(ctx, caller, write)
	if err != nil {
		return result, err
	}
	for _, op := range write.Ops {
		doc := c.current(op.ID)
		if op.Format = doc.Format; doc.Created == result.Revision && !doc.Deleted {
			result.Warnings = append(result.Warnings, c.warnOfNamesakes(caller, op.ID)...)
		}
		for _, advise := range c.advisers {
			result.Warnings = append(result.Warnings, advise(op)...)
		}
	}
	return result, nil
}

// Adviser returns warnings about an operation that has been applied. Its Format is the document's.
type Adviser func(core.Op) []string

// AddAdviser lets a protocol warn of what its clients would misread. Call it before serving.
func (c *Center) AddAdviser(advise Adviser) { c.advisers = append(c.advisers, advise) }

func (c *Center) has(id core.RecordID) (found bool) {
	c.store.Read(func(v core.View) { found = v.Record(id) != nil })
	return found
}

// IsBinary reports whether a whole text for the document, in the format that is asked for if any, would be binary.
func (c *Center) IsBinary(ctx context.Context, caller *access.Caller, id core.DocID, asked format.Format) (bool, error) {
	if asked == "" && c.current(id).NextFormat("") == format.Binary {
		// The write will name the format, so this node must not be behind on it.
		if _, err := c.Linearize(ctx, caller); err != nil {
			return false, err
		}
	}
	next, _ := format.Named(string(c.current(id).NextFormat(asked))) // the write refuses an unknown one
	return next == format.Binary, nil
}
