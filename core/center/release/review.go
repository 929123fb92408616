package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
)

// Publisher commits an approved write as the center commits any other, with the same warnings.
type Publisher func(context.Context, *access.Caller, core.Write) (core.Result, error)

// Reviews holds the rules that make a namespace's changes wait for a second person, and the proposals that wait.
type Reviews struct {
	store    *callerstore.Store
	rollouts *Rollouts
	publish  Publisher
}

// NewReviews returns the Reviews of a store. An approval goes to publish, or starts one of the rollouts.
func NewReviews(store *callerstore.Store, rollouts *Rollouts, publish Publisher) *Reviews {
	return &Reviews{store, rollouts, publish}
}

// Required reports whether changes in the namespace need approval.
func (r *Reviews) Required(namespace string) bool { return r.store.HasRecord(reviewRule(namespace)) }

// Namespaces lists the namespaces that require review, among those in which the caller has a role.
func (r *Reviews) Namespaces(caller *access.Caller) []string {
	names := []string{}
	r.store.Read(func(state core.State) {
		for name := range state.Records(reviewRecords) {
			if caller.Reaches(name) {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return names
}

// SetRequired turns a namespace's rule on or off. It takes an admin of the whole namespace, and is audited.
func (r *Reviews) SetRequired(
	ctx context.Context, request access.Request, namespace string, required bool,
) (core.Result, error) {
	event := access.Event{Action: "review.lift", Target: namespace}
	if required {
		event.Action = "review.require"
	}
	plan := func(_ core.State, caller *access.Caller) (access.Event, []core.RecordOp, error) {
		if err := core.CheckNamespace(namespace); err != nil {
			return event, nil, err
		}
		records := []core.RecordOp{{ID: reviewRule(namespace), Delete: !required}}
		return event, records, caller.Require(access.Admin, callerstore.WholeNamespace(namespace))
	}
	result, err := r.store.Authority.Change(ctx, request, []string{event.Action, namespace}, plan)
	if required && !r.hasDocuments(request.Caller, namespace) {
		result.Warnings = []string{
			fmt.Sprintf("the namespace %s has no documents yet; the rule waits for them", namespace),
		}
	}
	return result, err
}

// hasDocuments reports whether the caller would see any document in a list of the namespace.
func (r *Reviews) hasDocuments(caller *access.Caller, namespace string) (found bool) {
	r.store.Read(func(state core.State) {
		listable := r.store.Listable(state, caller)
		for doc := range state.Documents(namespace, "") {
			if listable(doc) {
				found = true
				return
			}
		}
	})
	return found
}

// Outcome is the result of a write, and the proposal that it made, if it made one.
type Outcome struct {
	core.Result
	Proposal *Proposal
}

// Decision is a request to approve, decline or renew a proposal.
type Decision struct {
	access.Request
	Proposal string
	Comment  string
}

// Approve publishes a proposal, or starts its rollout. It takes a user other than the proposal's author,
// and fails if any of its documents has changed since it was made.
func (r *Reviews) Approve(ctx context.Context, d Decision) (Outcome, error) {
	approve := func(caller *access.Caller, found loadedProposal, write core.Write) (outcome Outcome, err error) {
		switch {
		case !caller.IsUser():
			return outcome, caller.Refusal("is a token, and an approval takes a user's login")
		case caller.Person() == found.Person:
			return outcome, caller.Refusal("made this proposal, or the token that did; a second person must approve it")
		}
		write.Ops, write.Message, write.Reviewed = found.ops(true), found.Message, true
		write.Author = clip(fmt.Sprintf("%s, approved by %s", found.Author, caller.Name), core.MaxMessageSize)
		if found.Rollout != nil {
			rollout := Rollout{Plan: *found.Rollout, Author: found.Author, ApprovedBy: caller.Name}
			outcome.Result, err = r.rollouts.Start(ctx, caller, write, rollout)
		} else {
			outcome.Result, err = r.publish(ctx, caller, write)
		}
		return outcome, err
	}
	return r.decide(ctx, d, proposalApproved, approve)
}

// Decline closes a proposal without publishing it. If its author does so, it counts as withdrawn.
func (r *Reviews) Decline(ctx context.Context, d Decision) (Outcome, error) {
	decline := func(caller *access.Caller, _ loadedProposal, write core.Write) (Outcome, error) {
		result, err := r.store.Commit(ctx, caller, write)
		return Outcome{Result: result}, err
	}
	return r.decide(ctx, d, proposalDeclined, decline)
}

// Renew replaces a proposal with one that makes the same edits to the current documents.
// The new one has another id, so that nobody approves a diff that they have not been shown.
func (r *Reviews) Renew(ctx context.Context, d Decision) (Outcome, error) {
	renew := func(caller *access.Caller, found loadedProposal, write core.Write) (Outcome, error) {
		if !found.madeBy(caller) {
			return Outcome{}, caller.Refusal("did not make this proposal; only %s can renew it", found.Author)
		}
		change := Change{Ops: found.ops(false), Message: found.Message, Rollout: found.Rollout}
		return r.propose(ctx, caller, found.RenewedAs, change, write)
	}
	return r.decide(ctx, d, proposalRenewed, renew)
}

// closeFunc commits the write that closes a proposal. The write already holds the proposal's own records.
type closeFunc func(caller *access.Caller, found loadedProposal, write core.Write) (Outcome, error)

// decide moves an open proposal to a new state, and has commit write it.
func (r *Reviews) decide(ctx context.Context, d Decision, newState string, commit closeFunc) (Outcome, error) {
	return access.Authorized(ctx, r.store.Authority, d.Caller, func(caller *access.Caller) (Outcome, error) {
		d.Caller = caller
		return r.tryDecision(ctx, d, newState, commit)
	})
}

func (r *Reviews) tryDecision(ctx context.Context, d Decision, newState string, commit closeFunc) (Outcome, error) {
	once, err := callerstore.Idempotency(d.Caller, d.IdempotencyKey, newState, d.Proposal, d.Comment)
	if err != nil {
		return Outcome{}, err
	}
	if err := r.store.Linearize(ctx, d.Caller); err != nil {
		return Outcome{}, err
	}
	found, err := r.load(d.Caller, d.Proposal)
	if err != nil {
		return Outcome{}, err
	}
	for _, change := range found.Changes {
		if err := d.Caller.Require(access.Editor, change.id()); err != nil {
			return Outcome{}, err
		}
	}
	return r.UnlessRepeated(d.Caller, once, newState == proposalRenewed, func() (Outcome, error) {
		if found.State != proposalOpen {
			return Outcome{}, core.Errorf(core.ErrRefused,
				"the proposal %s is no longer open: it was %s by %s", found.ID, found.State, found.DecidedBy)
		}
		if len(d.Comment) > core.MaxMessageSize {
			return Outcome{}, core.Errorf(core.ErrTooLarge,
				"the comment is %d bytes; the limit is %d", len(d.Comment), core.MaxMessageSize)
		}
		found.State, found.DecidedBy, found.Decided, found.Comment = newState, d.Caller.Name, now(), d.Comment
		switch {
		case newState == proposalDeclined && found.madeBy(d.Caller):
			found.State = proposalWithdrawn
		case newState == proposalRenewed:
			found.RenewedAs = newProposalID(once)
		}
		outcome, err := commit(d.Caller, found, core.Write{Once: once, Records: found.closingRecords()})
		if errors.Is(err, core.ErrVersionMismatch) {
			err = core.Errorf(core.ErrVersionMismatch, "the proposal %s, or a document in it, has changed "+
				"since it was made; if it is still open, its author must renew it", found.ID)
		}
		return outcome, err
	})
}

// UnlessRepeated calls try, unless the request is a retry of one that was applied. A retry gets the first answer,
// with its proposal if proposes is set. If try fails, it checks once more, because the first request may have been
// applied meanwhile and be the cause of the failure.
func (r *Reviews) UnlessRepeated(
	caller *access.Caller, once *core.Idempotency, proposes bool, try func() (Outcome, error),
) (Outcome, error) {
	applied := func() (revision uint64) {
		r.store.Read(func(state core.State) { revision = state.Applied(once) })
		return revision
	}
	if applied() == 0 {
		if outcome, err := try(); err == nil || applied() == 0 {
			return outcome, r.store.Redact(caller, err)
		}
	}
	outcome := Outcome{Result: core.Result{Revision: applied()}}
	if !proposes {
		return outcome, nil
	}
	found, err := r.load(caller, newProposalID(once))
	outcome.Proposal = &found.Proposal
	return outcome, err
}
