package center

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/presence"
)

// The kinds of record that hold rollouts, each by NAMESPACE/DATAID.
const (
	rolloutRecords = "rollout"      // the one in progress
	endedRecords   = "last-rollout" // the last that ended
	// candidateRecords hold the text. It outlives an abort, so that it can be mended.
	candidateRecords = "candidate"
)

// The states of a rollout.
const (
	Active   = "active"
	Promoted = "promoted"
	Aborted  = "aborted"
)

// RolloutPlan says who gets a candidate, and how many of them must reject it to abort the rollout.
type RolloutPlan struct {
	Audience
	// Threshold defaults to 1.
	Threshold int `json:"threshold"`
}

// Rollout serves a candidate text of one document to some clients.
type Rollout struct {
	// ID is the revision at which it started.
	ID        uint64 `json:"id"`
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	State     string `json:"state"`
	RolloutPlan
	// Base is the version that the document had before.
	Base       uint64        `json:"base"`
	Format     format.Format `json:"format"`
	Author     string        `json:"author"`
	ApprovedBy string        `json:"approvedBy,omitempty"`
	Message    string        `json:"message"`
	Started    time.Time     `json:"started"`
	Rejections []Rejection   `json:"rejections"`

	Ended   time.Time `json:"ended,omitzero"`
	EndedBy string    `json:"endedBy,omitempty"`
	// Reason says why it was aborted.
	Reason string `json:"reason,omitempty"`
}

// Rejection is a canary's refusal of a candidate.
type Rejection struct {
	Client string    `json:"client"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
}

type storedRollout struct {
	Rollout
	canaries selector
	// served is the candidate as it was last given out.
	served atomic.Pointer[core.Document]
}

func (s *storedRollout) UnmarshalJSON(data []byte) (err error) {
	if err = json.Unmarshal(data, &s.Rollout); err == nil {
		s.canaries, err = s.selector(s.Base)
	}
	return err
}

// candidate is the stable document with the candidate's text. Both have the version of the rollout's last step.
func (s *storedRollout) candidate(stable *core.Document, text *core.Record) *core.Document {
	doc := *stable
	doc.Text, doc.Format, doc.Candidate = textOf(text), s.Format, text.Version
	return &doc
}

func textOf(record *core.Record) string {
	return *core.Decoded(record, func(value []byte) *string { return new(string(value)) })
}

func activeRollout(v core.View, id core.DocID) *storedRollout {
	if v.RecordCount(rolloutRecords) == 0 {
		return nil
	}
	return core.DecodeRecord[storedRollout](v.Record(recordOf(rolloutRecords, id)))
}

// servedTo returns the document as a client is to have it. A nil client gets the stable text.
func servedTo(v core.View, doc *core.Document, client *presence.Client) *core.Document {
	if client == nil || doc == nil {
		return doc
	}
	active := activeRollout(v, doc.ID)
	if active == nil || !active.canaries.selects(client) {
		return doc
	}
	candidate := active.served.Load()
	if candidate == nil || candidate.Version != doc.Version {
		candidate = active.candidate(doc, v.Record(recordOf(candidateRecords, doc.ID)))
		active.served.Store(candidate)
	}
	return candidate
}

// described fills in the id, which was not known when the record was made.
func (s *storedRollout) described(v core.View) Rollout {
	rollout := s.Rollout
	if rollout.ID == 0 {
		rollout.ID = v.Record(recordOf(candidateRecords, core.DocID{Namespace: s.Namespace, DataID: s.DataID})).Version
	}
	return rollout
}

// Rollout returns a document's rollout in progress or, failing that, its last. candidate is nil once it has been promoted.
func (c *Center) Rollout(caller *access.Caller, id core.DocID) (rollout Rollout, candidate *string, err error) {
	if err := c.checkHistory(caller, id); err != nil {
		return rollout, nil, err
	}
	c.store.Read(func(v core.View) {
		found := cmp.Or(activeRollout(v, id), core.DecodeRecord[storedRollout](v.Record(recordOf(endedRecords, id))))
		if found == nil {
			err = core.Errorf(core.ErrNotFound, "%s has had no rollout", id)
			return
		}
		rollout = found.described(v)
		if text := v.Record(recordOf(candidateRecords, id)); text != nil {
			candidate = new(textOf(text))
		}
	})
	if err != nil {
		err = cmp.Or(c.refuseProfile(caller, id), err)
	}
	return rollout, candidate, err
}

// Rollouts lists, newest first, each document's rollout in progress or else its last, where the caller may read it.
func (c *Center) Rollouts(caller *access.Caller) []Rollout {
	listed := []Rollout{}
	c.store.Read(func(v core.View) {
		readable := c.readableBy(v, caller)
		for _, kind := range []string{rolloutRecords, endedRecords} {
			for _, record := range v.Records(kind) {
				found := core.DecodeRecord[storedRollout](record)
				if id := (core.DocID{Namespace: found.Namespace, DataID: found.DataID}); readable(v.Document(id)) && (found.State == Active || activeRollout(v, id) == nil) {
					listed = append(listed, found.described(v))
				}
			}
		}
	})
	slices.SortFunc(listed, func(a, b Rollout) int { return cmp.Compare(b.ID, a.ID) })
	return listed
}
