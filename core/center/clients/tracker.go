// Package clients tracks which applications run which version of a document, and what they report about it.
// Each node remembers its own clients in memory and is asked when someone wants a list, so a client costs no write.
//
// Start with [Tracker].
package clients

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/internal/presence"
)

const (
	// recentRead is how long a client without a watch stays listed after a read.
	recentRead = time.Hour
	// recentFailure is how long a client stays listed that rejected a version, or left before it applied one.
	recentFailure = 24 * time.Hour
	// maxAnswerEntries bounds each list in one node's answer.
	maxAnswerEntries = 20_000
)

// Peers is the part of clusterinfo.Cluster through which nodes ask each other about their clients.
type Peers interface {
	NodeID() string
	Ask(ctx context.Context, question []byte) map[string][]byte
	AnswerWith(answer func(question []byte) []byte)
}

// Watcher is a client's open watch.
type Watcher interface {
	// EachTrace calls visit for each document that the client watches, with the last revision that it was sent.
	EachTrace(visit func(presence.Trace))
}

// Tracker remembers this node's clients, and lists those of the whole cluster. It is safe for concurrent use.
type Tracker struct {
	store    *callerstore.Store
	rollouts *release.Rollouts
	peers    Peers

	// departures has what clients had been sent when their watches ended.
	reads, reports, departures presence.Table

	mu       sync.Mutex
	watchers map[Watcher]struct{}
}

// NewTracker returns a Tracker that answers its peers from now on. It passes canaries' rejections to rollouts.
func NewTracker(store *callerstore.Store, rollouts *release.Rollouts, peers Peers) *Tracker {
	t := &Tracker{store: store, rollouts: rollouts, peers: peers, watchers: map[Watcher]struct{}{}}
	peers.AnswerWith(t.answer)
	return t
}

// AddWatcher lists a client as connected until RemoveWatcher.
func (t *Tracker) AddWatcher(w Watcher) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watchers[w] = struct{}{}
}

// RemoveWatcher undoes AddWatcher.
func (t *Tracker) RemoveWatcher(w Watcher) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.watchers, w)
}

// NoteRead keeps a client listed for a while without a watch.
func (t *Tracker) NoteRead(trace presence.Trace) { t.reads.Put(trace) }

// NoteDeparture remembers what a client had been sent when its watch ended.
func (t *Tracker) NoteDeparture(trace presence.Trace) { t.departures.Put(trace) }

// Served notes that a client has been given these documents. It ignores a nil client and nil documents.
func (t *Tracker) Served(client *presence.Client, docs ...*core.Document) {
	now := time.Now()
	for _, doc := range docs {
		if client != nil && doc != nil {
			t.reads.Put(presence.Trace{Client: *client, Doc: doc.ID, Revision: doc.Version, Time: now})
		}
	}
}

// nodeAnswer is what one node knows of some documents' clients. The lists are separate, because a client may report
// to another node than the one that it watches. Nodes of different releases exchange this JSON, Entry's included.
type nodeAnswer struct {
	Readers    []Entry `json:"Holders"`
	Reports    []Entry `json:"Reports"`
	Departures []Entry `json:"Departures"`
	Truncated  bool    `json:"Cut"`
}

// answer takes a JSON list of documents, and returns a nodeAnswer as JSON.
func (t *Tracker) answer(question []byte) []byte {
	var ids []core.DocID
	if json.Unmarshal(question, &ids) != nil {
		return nil
	}
	// wanted maps what a client may watch, a document or NAMESPACE/*, to the documents in the question that it covers.
	wanted := map[core.DocID][]core.DocID{}
	for _, id := range ids {
		whole := callerstore.WholeNamespace(id.Namespace)
		wanted[id], wanted[whole] = []core.DocID{id}, append(wanted[whole], id)
	}
	var known nodeAnswer
	add := func(to *[]Entry, trace *presence.Trace, entry Entry) {
		for _, id := range wanted[trace.Doc] {
			if len(*to) == maxAnswerEntries {
				known.Truncated = true
				return
			}
			entry.Client, entry.Document, entry.Seen = trace.Client, id.String(), trace.Time.UTC()
			t.store.Read(func(state core.State) { entry.Version = state.VersionAt(id, trace.Revision) })
			*to = append(*to, entry)
		}
	}

	t.mu.Lock()
	watchers := slices.Collect(maps.Keys(t.watchers))
	t.mu.Unlock()
	for _, watcher := range watchers {
		watcher.EachTrace(func(trace presence.Trace) { add(&known.Readers, &trace, Entry{Connected: true}) })
	}
	t.reads.Each(func(trace *presence.Trace) {
		if time.Since(trace.Time) < recentRead {
			add(&known.Readers, trace, Entry{})
		}
	})
	t.departures.Each(func(trace *presence.Trace) {
		if time.Since(trace.Time) < recentFailure && len(known.Departures) < maxAnswerEntries {
			add(&known.Departures, trace, Entry{})
		}
	})
	t.reports.Each(func(trace *presence.Trace) {
		report := Entry{Status: Applied}
		if trace.Rejected {
			report = Entry{Status: Rejected, Reason: trace.Reason}
		}
		add(&known.Reports, trace, report)
	})
	answer, _ := json.Marshal(known) // plain structs always encode
	return answer
}
