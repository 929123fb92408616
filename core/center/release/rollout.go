package release

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/jsonrecord"
	"github.com/keelson-config/keelson/internal/presence"
)

// The states of a rollout.
const (
	Active   = "active"
	Promoted = "promoted"
	Aborted  = "aborted"
)

// Plan says who gets a candidate, and how many of them must reject it to abort the rollout.
type Plan struct {
	Audience
	// Threshold defaults to 1.
	Threshold int `json:"threshold"`
}

// Rollout serves a candidate text of one document to some clients, the canaries. The others get the stable text.
type Rollout struct {
	// ID is the revision at which the rollout started.
	ID        uint64 `json:"id"`
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	State     string `json:"state"`
	Plan
	// Base is the version that the document had before the rollout.
	Base       uint64        `json:"base"`
	Format     format.Format `json:"format"`
	Author     string        `json:"author"`
	ApprovedBy string        `json:"approvedBy,omitempty"`
	Message    string        `json:"message"`
	Started    time.Time     `json:"started"`
	Rejections []Rejection   `json:"rejections"`

	Ended   time.Time `json:"ended,omitzero"`
	EndedBy string    `json:"endedBy,omitempty"`
	// Reason says why the rollout was aborted.
	Reason string `json:"reason,omitempty"`
}

// Rejection is a canary's refusal of a candidate.
type Rejection struct {
	Client string    `json:"client"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
}

func (r *Rollout) document() core.DocID { return core.DocID{Namespace: r.Namespace, DataID: r.DataID} }

// candidate returns the stable document with the candidate's text. Both have the version of the rollout's last step.
func (d *decodedRollout) candidate(stable *core.Document, text *core.Record) *core.Document {
	doc := *stable
	doc.Text, doc.Format, doc.Candidate = textOf(text), d.rollout.Format, text.Version
	return &doc
}

// withID returns the rollout with its id, which the record that started it could not hold.
func (d *decodedRollout) withID(state core.State) Rollout {
	rollout := d.rollout
	if rollout.ID == 0 {
		rollout.ID = state.Record(recordOf(candidateRecords, rollout.document())).Version
	}
	return rollout
}

func activeRollout(state core.State, id core.DocID) *decodedRollout {
	if state.RecordCount(rolloutRecords) == 0 {
		return nil
	}
	return decodeRollout(state.Record(recordOf(rolloutRecords, id)))
}

// ActiveCanaries returns the canaries of a document's rollout in progress, or nil if it has none.
func ActiveCanaries(state core.State, id core.DocID) *Canaries {
	if active := activeRollout(state, id); active != nil {
		return &active.canaries
	}
	return nil
}

// ForClient returns the candidate if the client is a canary of the document's rollout, and otherwise doc.
// A nil client is never a canary. It is a view.Substitute.
func ForClient(state core.State, doc *core.Document, client *presence.Client) *core.Document {
	if client == nil || doc == nil {
		return doc
	}
	active := activeRollout(state, doc.ID)
	if active == nil || !active.canaries.Include(client) {
		return doc
	}
	candidate := active.served.Load()
	if candidate == nil || candidate.Version != doc.Version {
		candidate = active.candidate(doc, state.Record(recordOf(candidateRecords, doc.ID)))
		active.served.Store(candidate)
	}
	return candidate
}

// Rollouts starts, steps and lists rollouts.
type Rollouts struct {
	store  *callerstore.Store
	logger *slog.Logger
	// stepping is a lock that a context can stop waiting for.
	// It lets one step through at a time, so that this node's steps do not make each other retry.
	stepping chan struct{}
}

// NewRollouts returns the Rollouts of a store.
func NewRollouts(store *callerstore.Store, logger *slog.Logger) *Rollouts {
	return &Rollouts{store: store, logger: logger, stepping: make(chan struct{}, 1)}
}

// Get returns a document's rollout in progress or, if it has none, its last one.
// The candidate's text is nil once it has been promoted.
func (r *Rollouts) Get(caller *access.Caller, id core.DocID) (rollout Rollout, candidate *string, err error) {
	if err := r.store.RequireHistory(caller, id); err != nil {
		return rollout, nil, err
	}
	var found *decodedRollout
	r.store.Read(func(state core.State) {
		if found = activeRollout(state, id); found == nil {
			found = decodeRollout(state.Record(recordOf(endedRecords, id)))
		}
		if found == nil {
			return
		}
		rollout = found.withID(state)
		if text := state.Record(recordOf(candidateRecords, id)); text != nil {
			candidate = new(textOf(text))
		}
	})
	if found != nil {
		return rollout, candidate, nil
	}
	if err := r.store.RefuseProfile(caller, id); err != nil {
		return rollout, nil, err
	}
	return rollout, nil, core.Errorf(core.ErrNotFound, "%s has had no rollout", id)
}

// List returns, newest first, what Get would for each document that the caller may read.
func (r *Rollouts) List(caller *access.Caller) []Rollout {
	listed := []Rollout{}
	r.store.Read(func(state core.State) {
		listable := r.store.Listable(state, caller)
		for _, kind := range []string{rolloutRecords, endedRecords} {
			for _, record := range state.Records(kind) {
				found := decodeRollout(record)
				id := found.rollout.document()
				if listable(state.Document(id)) && (found.rollout.State == Active || activeRollout(state, id) == nil) {
					listed = append(listed, found.withID(state))
				}
			}
		}
	})
	slices.SortFunc(listed, func(a, b Rollout) int { return cmp.Compare(b.ID, a.ID) })
	return listed
}

// ForgetEnded returns the operations that remove a document's last rollout, for the write that deletes the document.
// The guard refuses a deletion during a rollout, so they never remove a candidate that is in use.
func (r *Rollouts) ForgetEnded(id core.DocID) []core.RecordOp {
	if !r.store.HasRecord(recordOf(endedRecords, id)) {
		return nil
	}
	name := id.String()
	return []core.RecordOp{jsonrecord.Remove(endedRecords, name), jsonrecord.Remove(candidateRecords, name)}
}
