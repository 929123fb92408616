package center

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/internal/presence"
)

// The statuses that a client reports.
const (
	Applied  = "applied"
	Rejected = "rejected"
)

// Holder is a client of a document.
type Holder struct {
	presence.Client
	Document string `json:"document"`
	Node     string `json:"node"`
	// Connected is false for a client that has read the document lately, or has failed on it, but is not watching it.
	Connected bool      `json:"connected"`
	Seen      time.Time `json:"seen"`
	// Version is the last that it was sent, or 0 if that is no longer kept.
	Version uint64 `json:"version"`
	// Canary is set if the rollout in progress selects it.
	Canary bool `json:"canary"`
	// Status, with a Reason if it is Rejected, is what the client last reported, and of which version.
	Status          string `json:"status,omitempty"`
	Reason          string `json:"reason,omitempty"`
	ReportedVersion uint64 `json:"reportedVersion,omitempty"`
}

// Holders is who runs some documents, across the cluster.
type Holders struct {
	Clients []Holder `json:"clients"`
	// Incomplete names the nodes that did not answer, or have too many clients to list.
	Incomplete []string `json:"incomplete"`
}

// Clients asks every node who holds a document, which may have been deleted.
// It takes the role editor, since applications need not know of each other.
func (c *Center) Clients(ctx context.Context, caller *access.Caller, id core.DocID) (Holders, error) {
	if err := cmp.Or(c.checkHistory(caller, id), caller.Require(access.Editor, id)); err != nil {
		return Holders{}, err
	}
	if doc := c.current(id); neverWritten(doc) {
		return Holders{}, c.notFound(caller, doc)
	}
	return c.clientsOf(ctx, id), nil
}

// ViewClients is Clients for each document of a view, by whichever view they hold it.
func (c *Center) ViewClients(ctx context.Context, caller *access.Caller, spec ViewSpec) (Holders, error) {
	view, err := c.View(caller, nil, spec)
	var ids []core.DocID
	for _, doc := range view.Documents {
		if doc != nil {
			ids, err = append(ids, doc.ID), cmp.Or(err, caller.Require(access.Editor, doc.ID))
		}
	}
	if err == nil {
		err = view.Complete()
	}
	if err != nil {
		return Holders{}, err
	}
	return c.clientsOf(ctx, ids...), nil
}

func (c *Center) clientsOf(ctx context.Context, ids ...core.DocID) Holders {
	found := c.holders(ctx, ids)
	for _, id := range ids {
		var active *storedRollout
		if c.store.Read(func(v core.View) { active = activeRollout(v, id) }); active != nil {
			found.markCanaries(id, &active.canaries)
		}
	}
	return found
}

func (h Holders) markCanaries(id core.DocID, canaries *selector) {
	document := id.String()
	for i := range h.Clients {
		if holder := &h.Clients[i]; holder.Document == document {
			holder.Canary = canaries.selects(&holder.Client)
		}
	}
}

func (c *Center) holders(ctx context.Context, ids []core.DocID) Holders {
	question, _ := json.Marshal(ids) // plain structs
	answers := c.cluster.Ask(ctx, question)
	answers[c.cluster.NodeID()] = c.answerSightings(question)

	type key struct {
		presence.Identity
		document string
	}
	holders, reports, departures := map[key]Holder{}, map[key]Holder{}, map[key]Holder{}
	found := Holders{Clients: []Holder{}, Incomplete: []string{}}
	for _, node := range slices.Sorted(maps.Keys(answers)) {
		var seen sightings
		if json.Unmarshal(answers[node], &seen) != nil || seen.Cut {
			found.Incomplete = append(found.Incomplete, node)
		}
		keepBest := func(best map[key]Holder, sighted []Holder) {
			for _, holder := range sighted {
				at := key{holder.Identity(), holder.Document}
				if holder.Node = node; holder.outranks(best[at]) {
					best[at] = holder
				}
			}
		}
		keepBest(holders, seen.Holders)
		keepBest(reports, seen.Reports)
		keepBest(departures, seen.Departures)
	}
	// A client that has gone stays listed if it did not take the last version that it was sent.
	for at, report := range reports {
		departed := departures[at]
		switch _, present := holders[at]; {
		case present:
		case departed.Version > report.Version:
			holders[at] = departed
		case report.Status == Rejected && time.Since(report.Seen) < recentFailure:
			holders[at] = report
		}
	}
	for at, holder := range holders {
		holder.Status, holder.Reason, holder.ReportedVersion = reports[at].Status, reports[at].Reason, reports[at].Version
		found.Clients = append(found.Clients, holder)
	}
	slices.SortFunc(found.Clients, func(a, b Holder) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.Address.Compare(b.Address), cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Document, b.Document))
	})
	return found
}

func (h Holder) outranks(other Holder) bool {
	if h.Connected != other.Connected {
		return h.Connected
	}
	return h.Seen.After(other.Seen)
}
