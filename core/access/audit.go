package access

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
)

// keptEvents bounds the audit trail.
const keptEvents = 10_000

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
