package access

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/jsonrecord"
)

// keptEvents bounds the audit trail.
const keptEvents = 10_000

// Event is one entry of the audit trail.
type Event struct {
	// Revision is filled in when the event is read.
	Revision uint64
	Time     time.Time
	Actor    string
	Address  string
	// Action says what was done, such as user.create, token.revoke or rule.set.
	Action string
	Target string
	Detail string
}

// RecordEvent records an action that is carried out elsewhere, such as a change of the cluster's members, in the audit
// trail. The caller must be an admin of everything.
func (a *Authority) RecordEvent(ctx context.Context, request Request, action, target string) error {
	plan := func(_ core.State, caller *Caller) (Event, []core.RecordOp, error) {
		return Event{Action: action, Target: target}, nil, caller.RequireSuperuser()
	}
	_, err := a.Change(ctx, request, []string{action, target}, plan)
	return err
}

type namedRecord struct {
	name string
	*core.Record
}

func eventsNewestFirst(v core.State) (events []namedRecord) {
	for name, record := range v.Records(auditRecords) {
		events = append(events, namedRecord{name, record})
	}
	slices.SortFunc(events, func(a, b namedRecord) int { return cmp.Compare(b.Version, a.Version) })
	return events
}

// trimAuditTrail returns the operations that remove the oldest events. It waits
// until there are a hundred too many, so that most changes need not sort the trail.
func trimAuditTrail(v core.State) (dropped []core.RecordOp) {
	if v.RecordCount(auditRecords) < keptEvents+100 {
		return nil
	}
	for _, event := range eventsNewestFirst(v)[keptEvents:] {
		dropped = append(dropped, jsonrecord.Remove(auditRecords, event.name))
	}
	return dropped
}

// Audit returns up to limit events, newest first. Unless before is 0, it returns only those of earlier revisions.
// The caller must be an admin of everything.
func (a *Authority) Audit(caller *Caller, before uint64, limit int) (events []Event, more bool, err error) {
	if err := caller.RequireSuperuser(); err != nil {
		return nil, false, err
	}
	var records []namedRecord
	a.Store.Read(func(v core.State) { records = eventsNewestFirst(v) })
	records = slices.DeleteFunc(records, func(record namedRecord) bool {
		return before != 0 && record.Version >= before
	})
	events = make([]Event, min(limit, len(records)))
	for i := range events {
		events[i] = decodeEvent(records[i].Record)
	}
	return events, len(records) > limit, nil
}
