package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/internal/jsonrecord"
)

const (
	maxThreshold  = 100
	maxReasonSize = 500
)

// Checked returns the plan with its defaults filled in, or an error if it cannot roll out these operations.
func (plan Plan) Checked(ops []core.Op) (Plan, error) {
	if len(ops) != 1 || ops[0].Kind == core.DeleteDocument {
		return plan, core.Errorf(core.ErrInvalid, "a rollout is of a new text for one document")
	}
	plan.Threshold = cmp.Or(plan.Threshold, 1)
	if plan.Threshold < 1 || plan.Threshold > maxThreshold {
		return plan, core.Errorf(core.ErrInvalid, "threshold is from 1 to %d, not %d", maxThreshold, plan.Threshold)
	}
	if _, err := plan.Canaries(0); err != nil {
		return plan, err
	}
	var err error
	plan.Audience, err = Audience{}.widened(plan.Audience)
	return plan, err
}

// Change is what a dry run or a proposal would publish.
type Change struct {
	Ops     []core.Op
	Message string
	// Rollout is set if the change would start one.
	Rollout *Plan
}

// DryRun works out a change as if it were approved and, for a rollout, promoted. It commits nothing.
func DryRun(ctx context.Context, store *callerstore.Store, change Change) (core.DryRunResult, error) {
	result, err := store.DryRun(ctx, core.Write{Ops: change.Ops, Message: change.Message, Reviewed: true})
	if err == nil && change.Rollout != nil && result.Before[0].Deleted {
		err = core.Errorf(core.ErrNotFound,
			"there is no document %s, so other clients would have no stable version; publish a first one",
			change.Ops[0].ID)
	}
	return result, err
}

// Start turns the result of the write's one operation into a candidate, instead of publishing it.
// The rollout brings the checked Plan, the Author and any ApprovedBy. The caller's role must have been checked.
func (r *Rollouts) Start(
	ctx context.Context, caller *access.Caller, write core.Write, rollout Rollout,
) (core.Result, error) {
	for {
		dryRun, err := DryRun(ctx, r.store, Change{Ops: write.Ops, Message: write.Message, Rollout: &rollout.Plan})
		if err != nil {
			return core.Result{}, err
		}
		result, err := r.store.Commit(ctx, caller, startingWrite(write, rollout, dryRun))
		// If another write got in between, try again: the next dry run checks the caller's own condition.
		base := dryRun.Before[0]
		if !errors.Is(err, core.ErrVersionMismatch) || r.store.Unchecked(base.ID).Version == base.Version {
			result.Warnings = append(dryRun.Warnings, result.Warnings...)
			return result, err
		}
	}
}

// startingWrite stores the rollout and its candidate, and touches the document so that watchers wake.
func startingWrite(write core.Write, rollout Rollout, dryRun core.DryRunResult) core.Write {
	stable, next := dryRun.Before[0], dryRun.After[0]
	rollout.Namespace, rollout.DataID, rollout.Base = stable.ID.Namespace, stable.ID.DataID, stable.Version
	rollout.State, rollout.Format, rollout.Message = Active, next.Format, write.Message
	rollout.Started, rollout.Rejections = now(), []Rejection{}

	message := fmt.Sprintf("Start a rollout to %s: %s", ClipReason(rollout.inWords()), write.Message)
	write.Message = clip(strings.TrimSuffix(message, ": "), core.MaxMessageSize)
	write.Ops = []core.Op{{Kind: core.Touch, ID: stable.ID, If: core.IfVersion(stable.Version)}}
	write.Records = append(write.Records, putRollout(rolloutRecords, rollout),
		core.RecordOp{ID: recordOf(candidateRecords, stable.ID), Value: []byte(next.Text), Content: true})
	return write
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// clip cuts a text to size. It copies, so that the result does not keep all of a long text in memory.
func clip(text string, size int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), size)], ""))
}

// ClipReason cuts the reason for a rejection or an abort to the length that is kept.
func ClipReason(reason string) string { return clip(reason, maxReasonSize) }

// Step is a request to widen, promote or abort a document's rollout.
type Step struct {
	access.Request
	Doc core.DocID
	// Rollout, if not 0, must be the id of the rollout in progress.
	Rollout uint64
}

// stepFunc changes a rollout, and returns the write that goes with the change. advance adds the rollout's record.
type stepFunc func(rollout *Rollout, candidate string) (core.Write, error)

// Widen adds canaries.
func (r *Rollouts) Widen(ctx context.Context, step Step, more Audience) (core.Result, error) {
	return r.take(ctx, step, fmt.Sprint("widen ", more), func(rollout *Rollout, _ string) (core.Write, error) {
		if _, err := more.Canaries(0); err != nil {
			return core.Write{}, err
		}
		wider, err := rollout.widened(more)
		if err != nil {
			return core.Write{}, err
		}
		if _, err := wider.Canaries(0); err != nil {
			return core.Write{}, err
		}
		rollout.Audience = wider
		return core.Write{
			Ops:      []core.Op{{Kind: core.Touch, ID: step.Doc}},
			Message:  "Widen the rollout to " + wider.inWords(),
			Reviewed: rollout.ApprovedBy != "",
		}, nil
	})
}

// Promote publishes the candidate to everyone.
func (r *Rollouts) Promote(ctx context.Context, step Step) (core.Result, error) {
	return r.take(ctx, step, "promote", func(rollout *Rollout, candidate string) (core.Write, error) {
		rollout.State = Promoted
		return core.Write{
			Ops:      []core.Op{{Kind: core.PutText, ID: step.Doc, Text: candidate, Format: rollout.Format}},
			Records:  []core.RecordOp{jsonrecord.Remove(candidateRecords, step.Doc.String())},
			Message:  strings.TrimSuffix("Promote the rollout: "+rollout.Message, ": "),
			Reviewed: rollout.ApprovedBy != "",
		}, nil
	})
}

// Abort takes the canaries back to the stable text. It never needs an approval.
func (r *Rollouts) Abort(ctx context.Context, step Step, reason string) (core.Result, error) {
	return r.take(ctx, step, "abort "+reason, func(rollout *Rollout, _ string) (core.Write, error) {
		return abort(rollout, ClipReason(reason)), nil
	})
}

func abort(rollout *Rollout, reason string) core.Write {
	rollout.State, rollout.Reason = Aborted, reason
	return core.Write{
		Ops:      []core.Op{{Kind: core.Touch, ID: rollout.document()}},
		Message:  strings.TrimSuffix("Abort the rollout: "+reason, ": "),
		Reviewed: true,
	}
}

// take authorizes an editor's step, and applies it. request identifies the step for its idempotency key.
func (r *Rollouts) take(ctx context.Context, step Step, request string, change stepFunc) (core.Result, error) {
	return access.Authorized(ctx, r.store.Authority, step.Caller, func(caller *access.Caller) (core.Result, error) {
		if err := requireRole(caller, access.Editor, step.Doc); err != nil {
			return core.Result{}, err
		}
		once, err := callerstore.Idempotency(caller, step.IdempotencyKey,
			request, step.Doc.String(), strconv.FormatUint(step.Rollout, 10))
		if err != nil {
			return core.Result{}, err
		}
		result, err := r.advance(ctx, caller, step.Doc, step.Rollout, caller.Name, once, change)
		if errors.Is(err, core.ErrRefused) {
			if mistake := r.store.RefuseProfile(caller, step.Doc); mistake != nil {
				return result, mistake
			}
		}
		return result, err
	})
}

var errCounted = errors.New("the rejection has been counted before")

// Reject counts a canary's rejection of a candidate, and aborts the rollout when the count reaches its threshold.
// The caller's role must have been checked.
func (r *Rollouts) Reject(
	ctx context.Context, caller *access.Caller, candidate *core.Document, client, reason string,
) error {
	var aborted bool
	count := func(rollout *Rollout, _ string) (core.Write, error) {
		if slices.ContainsFunc(rollout.Rejections, func(earlier Rejection) bool { return earlier.Client == client }) {
			return core.Write{}, errCounted
		}
		rollout.Rejections = append(slices.Clip(rollout.Rejections), Rejection{client, reason, now()})
		aborted = len(rollout.Rejections) >= rollout.Threshold
		if !aborted {
			return core.Write{}, nil
		}
		who := client
		if others := len(rollout.Rejections) - 1; others > 0 {
			who += fmt.Sprintf(" and %d more", others)
		}
		return abort(rollout, fmt.Sprintf("rejected by %s: %s", who, reason)), nil
	}
	_, err := r.advance(ctx, caller, candidate.ID, candidate.Candidate, "keelson", nil, count)
	if err == nil && aborted {
		r.logger.Warn("a rollout was aborted, because canaries rejected its candidate",
			"document", candidate.ID.String(), "rollout", candidate.Candidate, "client", client)
	}
	if errors.Is(err, errCounted) || errors.Is(err, core.ErrRefused) {
		return nil // the rejection was counted before, or the rollout has ended meanwhile
	}
	return err
}

// advance applies a step to the latest state of a rollout. If another node changes the rollout first, it tries again.
func (r *Rollouts) advance(
	ctx context.Context, caller *access.Caller, id core.DocID, rolloutID uint64,
	author string, once *core.Idempotency, change stepFunc,
) (result core.Result, err error) {
	select {
	case r.stepping <- struct{}{}:
		defer func() { <-r.stepping }()
	case <-ctx.Done():
		return result, ctx.Err()
	}
	for {
		if err := r.store.Linearize(ctx, caller); err != nil {
			return result, err
		}
		var rollout Rollout
		var record, candidate *core.Record
		r.store.Read(func(state core.State) {
			result.Revision = state.Applied(once)
			record, candidate = state.Record(recordOf(rolloutRecords, id)), state.Record(recordOf(candidateRecords, id))
			if record != nil {
				rollout = decodeRollout(record).withID(state)
			}
		})
		switch {
		case result.Revision != 0:
			return result, nil
		case record == nil:
			return result, core.Errorf(core.ErrRefused,
				"%s has no rollout in progress; its last may have been aborted or promoted", id)
		case rolloutID != 0 && rolloutID != rollout.ID:
			return result, core.Errorf(core.ErrRefused,
				"the rollout of %s is now %d, not %d; look at it first", id, rollout.ID, rolloutID)
		}
		// A retry must apply to this same rollout, and not to one that has replaced it.
		rolloutID = rollout.ID

		write, err := change(&rollout, textOf(candidate))
		if err != nil {
			return result, err
		}
		write.Author, write.Once, write.Message = author, once, clip(write.Message, core.MaxMessageSize)
		own := putRollout(rolloutRecords, rollout)
		if rollout.State != Active {
			rollout.Ended, rollout.EndedBy = now(), author
			write.Records = append(write.Records, putRollout(endedRecords, rollout))
			own = jsonrecord.Remove(rolloutRecords, id.String())
		}
		own.If = core.IfVersion(record.Version)
		write.Records = append(write.Records, own)
		result, err = r.store.Commit(ctx, caller, write)
		if errors.Is(err, core.ErrReviewRequired) {
			return result, core.Errorf(core.ErrReviewRequired,
				"this rollout began before %s required review; abort it, and propose it again", id.Namespace)
		}
		if !errors.Is(err, core.ErrVersionMismatch) {
			return result, err
		}
	}
}
