package center

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

// reviewRecords mark, by name, the namespaces whose changes need approval.
const reviewRecords = "review"

func (c *Center) reviewed(namespace string) bool {
	return c.has(core.RecordID{Kind: reviewRecords, Name: namespace})
}

// ReviewedNamespaces lists those that require review, of the ones that the caller has a role in.
func (c *Center) ReviewedNamespaces(caller *access.Caller) []string {
	names := []string{}
	c.store.Read(func(v core.View) {
		for name := range v.Records(reviewRecords) {
			if caller.Reaches(name) {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return names
}

// RequireReview turns a namespace's rule on or off. It is for an admin of all of it, and is audited.
func (c *Center) RequireReview(ctx context.Context, request access.Request, namespace string, required bool) (core.Result, error) {
	event := access.Event{Action: "review.lift", Target: namespace}
	if required {
		event.Action = "review.require"
	}
	result, err := c.authority.Change(ctx, request, []string{event.Action, namespace}, func(_ core.View, caller *access.Caller) (access.Event, []core.RecordOp, error) {
		op := core.RecordOp{ID: core.RecordID{Kind: reviewRecords, Name: namespace}, Delete: !required}
		return event, []core.RecordOp{op}, cmp.Or(core.CheckNamespace(namespace), caller.Require(access.Admin, wholeOf(namespace)))
	})
	if docs, _, _ := c.Documents(request.Caller, namespace, Page{Limit: 1}); required && len(docs) == 0 {
		result.Warnings = []string{fmt.Sprintf("the namespace %s has no documents yet; the rule waits for them", namespace)}
	}
	return result, err
}

// Decision is someone's word on a proposal.
type Decision struct {
	access.Request
	Proposal string
	Comment  string
}

// conclusion commits the write that closes a proposal. That write starts with the proposal's own records.
type conclusion func(caller *access.Caller, found loadedProposal, write core.Write) (Published, error)

// decide has the proposal, still open, closed by conclude.
func (c *Center) decide(ctx context.Context, d Decision, state string, conclude conclusion) (Published, error) {
	return access.Authorized(ctx, c.authority, d.Caller, func(caller *access.Caller) (Published, error) {
		d.Caller = caller
		return c.tryDecision(ctx, d, state, conclude)
	})
}

func (c *Center) tryDecision(ctx context.Context, d Decision, state string, conclude conclusion) (Published, error) {
	once, err := idempotency(d.Caller, d.IdempotencyKey, state, d.Proposal, d.Comment)
	if err = cmp.Or(err, c.store.Linearize(ctx, d.Caller)); err != nil {
		return Published{}, err
	}
	found, err := c.findProposal(d.Caller, d.Proposal)
	if err != nil {
		return Published{}, err
	}
	for _, change := range found.Changes {
		if err := d.Caller.Require(access.Editor, change.id()); err != nil {
			return Published{}, err
		}
	}
	return c.unlessRepeated(d.Caller, once, state == proposalRenewed, func() (Published, error) {
		if found.State != proposalOpen {
			return Published{}, core.Errorf(core.ErrRefused, "the proposal %s is no longer open: it was %s by %s", found.ID, found.State, found.DecidedBy)
		}
		if len(d.Comment) > core.MaxMessageSize {
			return Published{}, core.Errorf(core.ErrTooLarge, "the comment is %d bytes; the limit is %d", len(d.Comment), core.MaxMessageSize)
		}
		found.State, found.DecidedBy, found.Decided, found.Comment = state, d.Caller.Name, now(), d.Comment
		switch {
		case state == proposalDeclined && found.madeBy(d.Caller):
			found.State = proposalWithdrawn
		case state == proposalRenewed:
			found.RenewedAs = newProposalID(once)
		}
		published, err := conclude(d.Caller, found, core.Write{Once: once, Records: found.closing()})
		if errors.Is(err, core.ErrVersionMismatch) {
			err = core.Errorf(core.ErrVersionMismatch, "the proposal %s, or a document in it, has changed since it was made; if it is still open, its author must renew it", found.ID)
		}
		return published, err
	})
}

func (p *Proposal) madeBy(caller *access.Caller) bool {
	return p.Author == caller.Name && p.Person == caller.Person()
}

// Approve publishes a proposal, or starts its rollout. It takes a user other than the proposal's author, and every base unmoved.
func (c *Center) Approve(ctx context.Context, d Decision) (Published, error) {
	return c.decide(ctx, d, proposalApproved, func(caller *access.Caller, found loadedProposal, write core.Write) (published Published, err error) {
		switch {
		case !caller.IsUser():
			return published, caller.Refusal("is a token, and an approval takes a user's login")
		case caller.Person() == found.Person:
			return published, caller.Refusal("made this proposal, or the token that did; a second person must approve it")
		}
		write.Ops, write.Message, write.Reviewed = found.ops(true), found.Message, true
		write.Author = clip(fmt.Sprintf("%s, approved by %s", found.Author, caller.Name), core.MaxMessageSize)
		if found.Rollout != nil {
			published.Result, err = c.startRollout(ctx, caller, write, Rollout{RolloutPlan: *found.Rollout, Author: found.Author, ApprovedBy: caller.Name})
		} else {
			published.Result, err = c.commit(ctx, caller, write)
		}
		return published, err
	})
}

// Decline closes a proposal. From its author, that withdraws it.
func (c *Center) Decline(ctx context.Context, d Decision) (Published, error) {
	return c.decide(ctx, d, proposalDeclined, func(caller *access.Caller, _ loadedProposal, write core.Write) (published Published, err error) {
		published.Result, err = c.store.Commit(ctx, caller, write)
		return published, err
	})
}

// Renew replaces a proposal with one that makes the same edits to today's documents.
// The new one has another id, so that nobody approves a diff that they have not been shown.
func (c *Center) Renew(ctx context.Context, d Decision) (Published, error) {
	return c.decide(ctx, d, proposalRenewed, func(caller *access.Caller, found loadedProposal, write core.Write) (Published, error) {
		if !found.madeBy(caller) {
			return Published{}, caller.Refusal("did not make this proposal; only %s can renew it", found.Author)
		}
		return c.propose(ctx, caller, found.RenewedAs, Change{Ops: found.ops(false), Message: found.Message, Rollout: found.Rollout}, write)
	})
}
