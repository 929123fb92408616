package center

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/presence"
)

const (
	// recentRead is how long a client that holds no watch stays listed.
	recentRead = time.Hour
	// recentFailure is how long one stays listed that rejected a version, or left before it took one.
	recentFailure = 24 * time.Hour
	// maxSightings bounds one node's answer.
	maxSightings = 20_000
)

// roster is this node's knowledge of its clients.
type roster struct {
	// departures has what clients held when their streams ended.
	reads, reports, departures presence.Table

	mu      sync.Mutex
	watches map[*Watch]struct{}
}

func (r *roster) join(w *Watch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watches == nil {
		r.watches = map[*Watch]struct{}{}
	}
	r.watches[w] = struct{}{}
}

func (r *roster) leave(w *Watch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.watches, w)
}

// Served notes that a client, if it is not nil, has been given these documents. Nil ones are passed over.
func (c *Center) Served(client *presence.Client, docs ...*core.Document) {
	now := time.Now()
	for _, doc := range docs {
		if client != nil && doc != nil {
			c.roster.reads.Put(presence.Trace{Client: *client, Doc: doc.ID, Revision: doc.Version, Time: now})
		}
	}
}

// sightings is one node's answer. A client may report to another node than the one that it watches.
type sightings struct {
	Holders, Reports, Departures []Holder
	Cut                          bool
}

func (c *Center) answerSightings(question []byte) []byte {
	var ids []core.DocID
	if json.Unmarshal(question, &ids) != nil {
		return nil
	}
	// A selector leads to the documents that it stands for.
	wanted := map[core.DocID][]core.DocID{}
	for _, id := range ids {
		wanted[id], wanted[wholeOf(id.Namespace)] = []core.DocID{id}, append(wanted[wholeOf(id.Namespace)], id)
	}
	var seen sightings
	add := func(to *[]Holder, trace *presence.Trace, holder Holder) {
		for _, id := range wanted[trace.Doc] {
			if seen.Cut = seen.Cut || len(*to) == maxSightings; len(*to) < maxSightings {
				holder.Client, holder.Document, holder.Seen = trace.Client, id.String(), trace.Time.UTC()
				c.store.Read(func(v core.View) { holder.Version = v.VersionAt(id, trace.Revision) })
				*to = append(*to, holder)
			}
		}
	}

	c.roster.mu.Lock()
	watches := slices.Collect(maps.Keys(c.roster.watches))
	c.roster.mu.Unlock()
	for _, watch := range watches {
		watch.eachTrace(func(trace presence.Trace) { add(&seen.Holders, &trace, Holder{Connected: true}) })
	}
	c.roster.reads.Each(func(trace *presence.Trace) {
		if time.Since(trace.Time) < recentRead {
			add(&seen.Holders, trace, Holder{})
		}
	})
	c.roster.departures.Each(func(trace *presence.Trace) {
		if time.Since(trace.Time) < recentFailure && len(seen.Departures) < maxSightings {
			add(&seen.Departures, trace, Holder{})
		}
	})
	c.roster.reports.Each(func(trace *presence.Trace) {
		report := Holder{Status: Applied}
		if trace.Rejected {
			report = Holder{Status: Rejected, Reason: trace.Reason}
		}
		add(&seen.Reports, trace, report)
	})
	answer, _ := json.Marshal(seen) // plain structs
	return answer
}
