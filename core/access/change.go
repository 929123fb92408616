package access

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/keelson-config/keelson/core"
)

// operator stands for whoever starts a node. No user can have this name.
var operator = &Caller{Name: "(operator)", Grants: []Grant{{Admin, []string{Everything}}}}

// Request is who asks for a change to access.
type Request struct {
	Caller *Caller
	// IdempotencyKey, if set, makes a retry change nothing more.
	IdempotencyKey string
}

// Plan works out a change from the state, for the caller as they stand in it. It checks any
// condition itself, and sets none on its records: it is asked again whenever the commit finds the state changed.
type Plan func(v core.View, caller *Caller) (Event, []core.RecordOp, error)

// Change makes one change to access or to another rule, with its audit event, as if no other were going on anywhere.
// It returns once every node that answers enforces it. parts identify the request, and hold no secret.
func (a *Authority) Change(ctx context.Context, request Request, parts []string, work Plan) (result core.Result, err error) {
	if err := request.Caller.RequireLogin(); err != nil {
		return result, err
	}
	var once *core.Idempotency
	if request.IdempotencyKey != "" {
		once = core.NewIdempotency(request.Caller.Identity(), request.IdempotencyKey, parts...)
	}
	try := func(caller *Caller) (core.Result, error) { return a.tryChange(ctx, caller, once, work) }
	err = a.changing.pass(ctx, func() (err error) {
		for {
			if result, err = Authorized(ctx, a, request.Caller, try); !errors.Is(err, errOvertaken) {
				return err
			}
		}
	})
	if err == nil && a.WaitReplicated != nil {
		a.WaitReplicated(ctx)
	}
	return result, err
}

var errOvertaken = errors.New("another change to access came first")

func (a *Authority) tryChange(ctx context.Context, caller *Caller, once *core.Idempotency, work Plan) (result core.Result, err error) {
	if err := a.Store.Linearize(ctx); err != nil {
		return result, err
	}
	// The serial is read before the caller's grants, so a revocation in between fails the condition.
	serial := core.RecordOp{ID: serialRecord}
	a.Store.Read(func(v core.View) { serial.If, result.Revision = core.IfVersion(serialVersion(v)), v.Applied(once) })
	if result.Revision != 0 {
		return result, nil
	}
	if err := caller.CheckPermit(a.Store); err != nil {
		return result, err
	}

	var event Event
	var records []core.RecordOp
	a.Store.Read(func(v core.View) {
		if event, records, err = work(v, caller); err == nil {
			records = append(records, oldestEvents(v)...)
		}
	})
	if err != nil {
		return result, err
	}
	event.Time, event.Actor = now(), caller.Name
	if caller.Address.IsValid() {
		event.Address = caller.Address.String()
	}
	records = append(records, serial, core.PutRecord(auditRecords, rand.Text(), event))
	result, err = a.Store.Commit(ctx, core.Write{Records: records, Once: once, Permit: caller.Permit()})
	if errors.Is(err, core.ErrVersionMismatch) {
		return result, errOvertaken
	}
	if err == nil {
		a.Logger.Info("audit", "action", event.Action, "target", event.Target, "detail", event.Detail, "actor", event.Actor, "address", event.Address)
	}
	return result, err
}
