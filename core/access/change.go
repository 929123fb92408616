package access

import (
	"context"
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

// Plan works out a change: its audit event and the records to write. caller has the grants that hold in v.
// A plan checks its own conditions against v, and puts none on its records, because
// it is called again whenever the commit finds that another change came first.
type Plan func(v core.State, caller *Caller) (Event, []core.RecordOp, error)

// Change commits one change to access, or to a schema or review rule, together with its audit event. Changes are
// serializable across the cluster. It returns once every reachable node enforces the change.
// parts tell this request from another with the same idempotency key, and must hold no secret.
func (a *Authority) Change(
	ctx context.Context, request Request, parts []string, plan Plan,
) (result core.Result, err error) {
	if err := request.Caller.RequireLogin(); err != nil {
		return result, err
	}
	var once *core.Idempotency
	if request.IdempotencyKey != "" {
		once = core.NewIdempotency(request.Caller.Identity(), request.IdempotencyKey, parts...)
	}
	try := func(caller *Caller) (core.Result, error) { return a.tryChange(ctx, caller, once, plan) }
	err = a.changing.run(ctx, func() (err error) {
		for {
			result, err = Authorized(ctx, a, request.Caller, try)
			if !errors.Is(err, errConflict) {
				return err
			}
		}
	})
	if err == nil && a.WaitReplicated != nil {
		a.WaitReplicated(ctx)
	}
	return result, err
}

var errConflict = errors.New("another change to access came first")

// tryChange plans and commits once. It returns errConflict if another change was committed in between.
func (a *Authority) tryChange(
	ctx context.Context, caller *Caller, once *core.Idempotency, plan Plan,
) (result core.Result, err error) {
	if err := a.Store.Linearize(ctx); err != nil {
		return result, err
	}
	// serialRecord is read before the caller's permit is checked, so a revocation after that check fails the commit.
	serial := core.RecordOp{ID: serialRecord}
	a.Store.Read(func(v core.State) {
		serial.If = core.IfVersion(serialVersion(v))
		result.Revision = v.Applied(once)
	})
	if result.Revision != 0 {
		return result, nil // an earlier try of this request was applied
	}
	if err := caller.CheckPermit(a.Store); err != nil {
		return result, err
	}

	var event Event
	var records []core.RecordOp
	a.Store.Read(func(v core.State) {
		if event, records, err = plan(v, caller); err == nil {
			records = append(records, trimAuditTrail(v)...)
		}
	})
	if err != nil {
		return result, err
	}
	event.Time, event.Actor = now(), caller.Name
	if caller.Address.IsValid() {
		event.Address = caller.Address.String()
	}
	records = append(records, serial, eventOp(event))
	result, err = a.Store.Commit(ctx, core.Write{Records: records, Once: once, Permit: caller.Permit()})
	if errors.Is(err, core.ErrVersionMismatch) {
		return result, errConflict
	}
	if err == nil {
		a.Logger.Info("audit", "action", event.Action, "target", event.Target, "detail", event.Detail,
			"actor", event.Actor, "address", event.Address)
	}
	return result, err
}
