package center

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
	"github.com/keelson-config/keelson/internal/presence"
)

const (
	maxThreshold  = 100
	maxReasonSize = 500
)

// checked fills in the plan's defaults.
func (plan RolloutPlan) checked(ops []core.Op) (RolloutPlan, error) {
	if len(ops) != 1 || ops[0].Kind == core.DeleteDocument {
		return plan, core.Errorf(core.ErrInvalid, "a rollout is of a new text for one document")
	}
	if plan.Threshold = cmp.Or(plan.Threshold, 1); plan.Threshold < 1 || plan.Threshold > maxThreshold {
		return plan, core.Errorf(core.ErrInvalid, "threshold is from 1 to %d, not %d", maxThreshold, plan.Threshold)
	}
	if _, err := plan.selector(0); err != nil {
		return plan, err
	}
	var err error
	plan.Audience, err = Audience{}.widened(plan.Audience)
	return plan, err
}

// rehearse works out a change as if it were approved and, for a rollout, promoted.
func (c *Center) rehearse(ctx context.Context, ops []core.Op, message string, rollout bool) (core.DryRunResult, error) {
	rehearsal, err := c.store.DryRun(ctx, core.Write{Ops: ops, Message: message, Reviewed: true})
	if err == nil && rollout && rehearsal.Before[0].Deleted {
		err = core.Errorf(core.ErrNotFound, "there is no document %s, so other clients would have no stable version; publish a first one", ops[0].ID)
	}
	return rehearsal, err
}

// startRollout makes what the write's one operation would publish a candidate instead.
func (c *Center) startRollout(ctx context.Context, caller *access.Caller, write core.Write, rollout Rollout) (core.Result, error) {
	for {
		rehearsal, err := c.rehearse(ctx, write.Ops, write.Message, true)
		if err != nil {
			return core.Result{}, err
		}
		result, err := c.store.Commit(ctx, caller, starting(write, rollout, rehearsal))
		// If another write came between, the next rehearsal decides by the caller's own condition.
		if base := rehearsal.Before[0]; !errors.Is(err, core.ErrVersionMismatch) || c.current(base.ID).Version == base.Version {
			result.Warnings = append(rehearsal.Warnings, result.Warnings...)
			return result, err
		}
	}
}

func starting(write core.Write, rollout Rollout, rehearsal core.DryRunResult) core.Write {
	stable, next := rehearsal.Before[0], rehearsal.After[0]
	rollout.Namespace, rollout.DataID, rollout.State, rollout.Base = stable.ID.Namespace, stable.ID.DataID, Active, stable.Version
	rollout.Format, rollout.Message, rollout.Started, rollout.Rejections = next.Format, write.Message, now(), []Rejection{}

	write.Ops = []core.Op{{Kind: core.Touch, ID: stable.ID, If: core.IfVersion(stable.Version)}}
	write.Message = clip(strings.TrimSuffix(fmt.Sprintf("Start a rollout to %s: %s", clip(rollout.inWords(), maxReasonSize), write.Message), ": "), core.MaxMessageSize)
	write.Records = append(write.Records, core.PutRecord(rolloutRecords, stable.ID.String(), rollout),
		core.RecordOp{ID: recordOf(candidateRecords, stable.ID), Value: []byte(next.Text), Content: true})
	return write
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// clip copies, so that what is kept does not hold all of a long text in memory.
func clip(text string, size int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), size)], ""))
}

// Step names the rollout that a step is for.
type Step struct {
	access.Request
	Doc core.DocID
	// Rollout, if not 0, must be the id of the one in progress.
	Rollout uint64
}

// stepper changes a rollout, and returns the write that goes with that, less the rollout's own records.
type stepper func(rollout *Rollout, candidate string) (core.Write, error)

// Widen adds canaries.
func (c *Center) Widen(ctx context.Context, step Step, more Audience) (core.Result, error) {
	return c.take(ctx, step, fmt.Sprint("widen ", more), func(rollout *Rollout, _ string) (write core.Write, err error) {
		if _, err = more.selector(0); err == nil {
			rollout.Audience, err = rollout.widened(more)
		}
		if err == nil {
			_, err = rollout.selector(0)
		}
		return core.Write{Ops: []core.Op{{Kind: core.Touch, ID: step.Doc}}, Message: "Widen the rollout to " + rollout.inWords(), Reviewed: rollout.ApprovedBy != ""}, err
	})
}

// Promote publishes the candidate to everyone.
func (c *Center) Promote(ctx context.Context, step Step) (core.Result, error) {
	return c.take(ctx, step, "promote", func(rollout *Rollout, candidate string) (core.Write, error) {
		rollout.State = Promoted
		return core.Write{
			Ops:     []core.Op{{Kind: core.PutText, ID: step.Doc, Text: candidate, Format: rollout.Format}},
			Records: []core.RecordOp{core.RemoveRecord(candidateRecords, step.Doc.String())},
			Message: strings.TrimSuffix("Promote the rollout: "+rollout.Message, ": "), Reviewed: rollout.ApprovedBy != "",
		}, nil
	})
}

// Abort takes the canaries back to the stable text. It never waits for an approval.
func (c *Center) Abort(ctx context.Context, step Step, reason string) (core.Result, error) {
	return c.take(ctx, step, "abort "+reason, func(rollout *Rollout, _ string) (core.Write, error) {
		return abort(rollout, step.Doc, clip(reason, maxReasonSize)), nil
	})
}

func abort(rollout *Rollout, id core.DocID, reason string) core.Write {
	rollout.State, rollout.Reason = Aborted, reason
	return core.Write{Ops: []core.Op{{Kind: core.Touch, ID: id}}, Message: strings.TrimSuffix("Abort the rollout: "+reason, ": "), Reviewed: true}
}

func (c *Center) take(ctx context.Context, step Step, request string, change stepper) (core.Result, error) {
	return access.Authorized(ctx, c.authority, step.Caller, func(caller *access.Caller) (core.Result, error) {
		step.Caller = caller
		return c.tryStep(ctx, step, request, change)
	})
}

func (c *Center) tryStep(ctx context.Context, step Step, request string, change stepper) (core.Result, error) {
	if err := cmp.Or(step.Doc.Check(), step.Caller.Require(access.Editor, step.Doc)); err != nil {
		return core.Result{}, err
	}
	once, err := idempotency(step.Caller, step.IdempotencyKey, request, step.Doc.String(), strconv.FormatUint(step.Rollout, 10))
	if err != nil {
		return core.Result{}, err
	}
	result, err := c.advance(ctx, step.Caller, step.Doc, step.Rollout, core.Write{Author: step.Caller.Name, Once: once}, change)
	if errors.Is(err, core.ErrRefused) {
		err = cmp.Or(c.refuseProfile(step.Caller, step.Doc), err)
	}
	return result, err
}

var errCounted = errors.New("the rejection has been counted before")

// reject counts a canary's rejection, and aborts the rollout with the one that reaches its threshold.
func (c *Center) reject(ctx context.Context, caller *access.Caller, id core.DocID, rolloutID uint64, client *presence.Client, reason string) error {
	var aborted bool
	_, err := c.advance(ctx, caller, id, rolloutID, core.Write{Author: "keelson"}, func(rollout *Rollout, _ string) (core.Write, error) {
		if slices.ContainsFunc(rollout.Rejections, func(earlier Rejection) bool { return earlier.Client == client.Name }) {
			return core.Write{}, errCounted
		}
		rollout.Rejections = append(slices.Clip(rollout.Rejections), Rejection{client.Name, reason, now()})
		if aborted = len(rollout.Rejections) >= rollout.Threshold; !aborted {
			return core.Write{}, nil
		}
		who := client.Name
		if others := len(rollout.Rejections) - 1; others > 0 {
			who += fmt.Sprintf(" and %d more", others)
		}
		return abort(rollout, id, fmt.Sprintf("rejected by %s: %s", who, reason)), nil
	})
	if err == nil && aborted {
		c.logger.Warn("a rollout was aborted, because canaries rejected its candidate", "document", id.String(), "rollout", rolloutID, "client", client.Name)
	}
	if errors.Is(err, errCounted) || errors.Is(err, core.ErrRefused) {
		return nil // the rollout has ended meanwhile, or is none the worse
	}
	return err
}

// advance applies a step to the rollout as it then stands, whatever other steps are taken at the same time.
func (c *Center) advance(
	ctx context.Context, caller *access.Caller, id core.DocID, rolloutID uint64, stamp core.Write, change stepper,
) (result core.Result, err error) {
	select {
	case c.stepping <- struct{}{}:
		defer func() { <-c.stepping }()
	case <-ctx.Done():
		return result, ctx.Err()
	}
	for {
		if err := c.store.Linearize(ctx, caller); err != nil {
			return result, err
		}
		var rollout Rollout
		var record, candidate *core.Record
		c.store.Read(func(v core.View) {
			result.Revision = v.Applied(stamp.Once)
			if record, candidate = v.Record(recordOf(rolloutRecords, id)), v.Record(recordOf(candidateRecords, id)); record != nil {
				rollout = activeRollout(v, id).described(v)
			}
		})
		switch {
		case result.Revision != 0:
			return result, nil
		case record == nil:
			return result, core.Errorf(core.ErrRefused, "%s has no rollout in progress; its last may have been aborted or promoted", id)
		case rolloutID != 0 && rolloutID != rollout.ID:
			return result, core.Errorf(core.ErrRefused, "the rollout of %s is now %d, not %d; look at it first", id, rollout.ID, rolloutID)
		}
		// A step that has to be tried again is still for the same rollout.
		rolloutID = rollout.ID

		write, err := change(&rollout, textOf(candidate))
		if err != nil {
			return result, err
		}
		write.Author, write.Once, write.Message = stamp.Author, stamp.Once, clip(write.Message, core.MaxMessageSize)
		own := core.PutRecord(rolloutRecords, id.String(), rollout)
		if rollout.State != Active {
			rollout.Ended, rollout.EndedBy = now(), stamp.Author
			own, write.Records = core.RemoveRecord(rolloutRecords, id.String()), append(write.Records, core.PutRecord(endedRecords, id.String(), rollout))
		}
		own.If = core.IfVersion(record.Version)
		write.Records = append(write.Records, own)
		result, err = c.store.Commit(ctx, caller, write)
		if errors.Is(err, core.ErrReviewRequired) {
			return result, core.Errorf(core.ErrReviewRequired, "this rollout began before %s required review; abort it, and propose it again", id.Namespace)
		}
		if !errors.Is(err, core.ErrVersionMismatch) {
			return result, err
		}
	}
}
