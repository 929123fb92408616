package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/internal/presence"
)

// The statuses that a client reports.
const (
	Applied  = "applied"
	Rejected = "rejected"
)

// Entry describes one client of one document.
type Entry struct {
	presence.Client
	Document string `json:"document"`
	Node     string `json:"node"`
	// Connected is false for a client that is not watching, but has recently read the document or failed on it.
	Connected bool      `json:"connected"`
	Seen      time.Time `json:"seen"`
	// Version is the last one that the client was sent, or 0 if that is no longer kept.
	Version uint64 `json:"version"`
	// Canary is set if the rollout in progress selects the client.
	Canary bool `json:"canary"`
	// Status is what the client last reported about ReportedVersion. Rejected comes with a Reason.
	Status          string `json:"status,omitempty"`
	Reason          string `json:"reason,omitempty"`
	ReportedVersion uint64 `json:"reportedVersion,omitempty"`
}

// List has the clients of some documents, across the cluster.
type List struct {
	Clients []Entry `json:"clients"`
	// Incomplete names the nodes that did not answer, or have too many clients to list.
	Incomplete []string `json:"incomplete"`
}

// OfDocument lists the clients of a document, which may have been deleted.
// It takes the role editor, because applications need not know of each other.
func (t *Tracker) OfDocument(ctx context.Context, caller *access.Caller, id core.DocID) (List, error) {
	if err := t.store.RequireHistory(caller, id); err != nil {
		return List{}, err
	}
	if err := caller.Require(access.Editor, id); err != nil {
		return List{}, err
	}
	if doc := t.store.Unchecked(id); callerstore.NeverWritten(doc) {
		return List{}, t.store.MustExist(caller, doc)
	}
	return t.list(ctx, id), nil
}

// OfView lists the clients of each document of a view, including those that get it through another view.
func (t *Tracker) OfView(ctx context.Context, caller *access.Caller, spec view.Spec) (List, error) {
	found, err := t.store.View(caller, nil, spec)
	if err != nil {
		return List{}, err
	}
	var ids []core.DocID
	for _, doc := range found.Documents {
		if doc == nil {
			continue
		}
		if err := caller.Require(access.Editor, doc.ID); err != nil {
			return List{}, err
		}
		ids = append(ids, doc.ID)
	}
	if err := found.Complete(); err != nil {
		return List{}, err
	}
	return t.list(ctx, ids...), nil
}

// Affected lists each client that would get a change, once. For a rollout, whose plan must have been checked,
// those are its canaries. The caller's role must have been checked too.
func (t *Tracker) Affected(ctx context.Context, change release.Change) List {
	var ids []core.DocID
	for _, op := range change.Ops {
		ids = append(ids, op.ID)
	}
	found := t.gather(ctx, ids)
	found.Clients = slices.CompactFunc(found.Clients, func(a, b Entry) bool { return a.Identity() == b.Identity() })
	if change.Rollout != nil {
		canaries, _ := change.Rollout.Canaries(t.store.Unchecked(ids[0]).Version)
		found.markCanaries(ids[0], &canaries)
		found.Clients = slices.DeleteFunc(found.Clients, func(entry Entry) bool { return !entry.Canary })
	}
	return found
}

// list gathers the documents' clients, and marks the canaries of rollouts in progress.
func (t *Tracker) list(ctx context.Context, ids ...core.DocID) List {
	found := t.gather(ctx, ids)
	for _, id := range ids {
		var canaries *release.Canaries
		t.store.Read(func(state core.State) { canaries = release.ActiveCanaries(state, id) })
		if canaries != nil {
			found.markCanaries(id, canaries)
		}
	}
	return found
}

func (l List) markCanaries(id core.DocID, canaries *release.Canaries) {
	document := id.String()
	for i := range l.Clients {
		if entry := &l.Clients[i]; entry.Document == document {
			entry.Canary = canaries.Include(&entry.Client)
		}
	}
}

// gather asks every node about the documents, and merges the answers into one entry for each client and document.
func (t *Tracker) gather(ctx context.Context, ids []core.DocID) List {
	question, _ := json.Marshal(ids) // plain structs always encode
	answers := t.peers.Ask(ctx, question)
	answers[t.peers.NodeID()] = t.answer(question)

	type key struct {
		presence.Identity
		document string
	}
	entries, reports, departures := map[key]Entry{}, map[key]Entry{}, map[key]Entry{}
	found := List{Clients: []Entry{}, Incomplete: []string{}}
	for _, node := range slices.Sorted(maps.Keys(answers)) {
		var answer nodeAnswer
		if json.Unmarshal(answers[node], &answer) != nil || answer.Truncated {
			found.Incomplete = append(found.Incomplete, node)
		}
		keepBest := func(best map[key]Entry, listed []Entry) {
			for _, entry := range listed {
				at := key{entry.Identity(), entry.Document}
				entry.Node = node
				if entry.outranks(best[at]) {
					best[at] = entry
				}
			}
		}
		keepBest(entries, answer.Readers)
		keepBest(reports, answer.Reports)
		keepBest(departures, answer.Departures)
	}
	// A client that has gone stays listed if it did not apply the last version that it was sent.
	for at, report := range reports {
		departed := departures[at]
		switch _, present := entries[at]; {
		case present:
		case departed.Version > report.Version:
			entries[at] = departed
		case report.Status == Rejected && time.Since(report.Seen) < recentFailure:
			entries[at] = report
		}
	}
	for at, entry := range entries {
		report := reports[at]
		entry.Status, entry.Reason, entry.ReportedVersion = report.Status, report.Reason, report.Version
		found.Clients = append(found.Clients, entry)
	}
	slices.SortFunc(found.Clients, func(a, b Entry) int {
		return cmp.Or(
			cmp.Compare(a.Name, b.Name), a.Address.Compare(b.Address),
			cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Document, b.Document),
		)
	})
	return found
}

// outranks prefers a connected entry, and then the more recent one.
func (e Entry) outranks(other Entry) bool {
	if e.Connected != other.Connected {
		return e.Connected
	}
	return e.Seen.After(other.Seen)
}
