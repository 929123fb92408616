package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
)

// keptEvents bounds the audit trail.
const keptEvents = 10_000

// operator stands for whoever starts a node. No user can have this name.
var operator = &Caller{Name: "(operator)", Grants: []Grant{{Admin, []string{Everything}}}}

// Request is who asks for a change to access.
type Request struct {
	Caller *Caller
	// IdempotencyKey, if set, makes a retry change nothing more.
	IdempotencyKey string
}

// Event is one entry of the audit trail.
type Event struct {
	// Revision is filled in when the event is read.
	Revision uint64    `json:"revision,omitempty"`
	Time     time.Time `json:"time"`
	Actor    string    `json:"actor"`
	Address  string    `json:"address,omitempty"`
	// Action is as in user.create, token.revoke or rule.set.
	Action string `json:"action"`
	Target string `json:"target"`
	Detail string `json:"detail,omitempty"`
}

// Plan works out a change from the state, for the caller as they stand in it.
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
	err = a.changing.pass(ctx, func() (err error) {
		for result, err = a.tryChange(ctx, request.Caller, once, work); errors.Is(err, core.ErrVersionMismatch); {
			result, err = a.tryChange(ctx, request.Caller, once, work)
		}
		return err
	})
	if err == nil && a.Spread != nil {
		a.Spread(ctx)
	}
	return result, err
}

func (a *Authority) tryChange(ctx context.Context, caller *Caller, once *core.Idempotency, work Plan) (result core.Result, err error) {
	if err := a.Store.Linearize(ctx); err != nil {
		return result, err
	}
	// The serial is read before the caller's grants, so a revocation in between fails the condition.
	serial := core.RecordOp{ID: serialRecord}
	a.Store.Read(func(v core.View) { serial.If, result.Revision = core.IfVersion(Version(v)), v.Applied(once) })
	if result.Revision != 0 {
		return result, nil
	}
	if caller, err = a.Again(caller); err != nil {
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
	result, err = a.Store.Commit(ctx, core.Write{Records: append(records, serial, core.PutRecord(auditRecords, rand.Text(), event)), Once: once})
	if err == nil {
		a.Logger.Info("audit", "action", event.Action, "target", event.Target, "detail", event.Detail, "actor", event.Actor, "address", event.Address)
	}
	return result, err
}

// Note puts in the audit trail what an admin of everything does outside this package.
func (a *Authority) Note(ctx context.Context, request Request, action, target string) error {
	_, err := a.Change(ctx, request, []string{action, target}, func(_ core.View, caller *Caller) (Event, []core.RecordOp, error) {
		return Event{Action: action, Target: target}, nil, caller.RequireSuperuser()
	})
	return err
}

type namedRecord struct {
	name string
	*core.Record
}

func eventsNewestFirst(v core.View) (events []namedRecord) {
	for name, record := range v.Records(auditRecords) {
		events = append(events, namedRecord{name, record})
	}
	slices.SortFunc(events, func(a, b namedRecord) int { return cmp.Compare(b.Version, a.Version) })
	return events
}

// oldestEvents drops events a hundred at a time, to spare most changes the sorting.
func oldestEvents(v core.View) (dropped []core.RecordOp) {
	if v.RecordCount(auditRecords) < keptEvents+100 {
		return nil
	}
	for _, event := range eventsNewestFirst(v)[keptEvents:] {
		dropped = append(dropped, core.RemoveRecord(auditRecords, event.name))
	}
	return dropped
}

// Audit returns up to limit events, newest first, below a revision if that is not 0.
func (a *Authority) Audit(caller *Caller, before uint64, limit int) (events []Event, more bool, err error) {
	if err := caller.RequireSuperuser(); err != nil {
		return nil, false, err
	}
	var records []namedRecord
	a.Store.Read(func(v core.View) { records = eventsNewestFirst(v) })
	records = slices.DeleteFunc(records, func(record namedRecord) bool { return before != 0 && record.Version >= before })
	events = make([]Event, min(limit, len(records)))
	for i := range events {
		events[i] = *core.DecodeRecord[Event](records[i].Record)
		events[i].Revision = records[i].Version
	}
	return events, len(records) > limit, nil
}
