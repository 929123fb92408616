package center

import (
	"context"
	"fmt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

// Change is a caller's request to write.
type Change struct {
	Ops     []core.Op
	Message string
	// IdempotencyKey, if set, makes a retry apply nothing new.
	IdempotencyKey string
}

const maxIdempotencyKeySize = 255

// Publish applies all of a change at one revision, or none of it.
func (c *Center) Publish(ctx context.Context, caller *access.Caller, change Change) (core.Result, error) {
	var request []string
	if change.IdempotencyKey != "" {
		for _, op := range change.Ops {
			request = append(request, fmt.Sprint(op.Kind, op.Format, op.If), op.ID.String(), op.Key, op.Text)
		}
	}
	return c.publish(ctx, caller, change, request)
}

// publish takes the parts that identify the request, which a retry must repeat.
func (c *Center) publish(ctx context.Context, caller *access.Caller, change Change, request []string) (core.Result, error) {
	for _, op := range change.Ops {
		if err := caller.Require(access.Editor, op.ID); err != nil {
			return core.Result{}, err
		}
	}
	if len(change.IdempotencyKey) > maxIdempotencyKeySize {
		return core.Result{}, core.Errorf(core.ErrInvalid, "the idempotency key is over %d bytes long", maxIdempotencyKeySize)
	}
	result, err := c.store.Commit(ctx, core.Write{Ops: change.Ops, Author: caller.Name, Message: change.Message, Once: change.once(caller, request)})
	if err != nil {
		return result, err
	}
	for _, op := range change.Ops {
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

func (change *Change) once(caller *access.Caller, request []string) *core.Idempotency {
	if change.IdempotencyKey == "" {
		return nil
	}
	return core.NewIdempotency(caller.Identity(), change.IdempotencyKey, append(request, change.Message)...)
}
