package release

import (
	"encoding/json"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/jsonrecord"
	"github.com/keelson-config/keelson/internal/storefmt"
)

// This file is the stored format of everything in this package. Its types are separate from those of the HTTP API,
// so that renaming a field there cannot change what is stored. Nodes of different releases read these records,
// so any change here needs a new cluster version.

// The kinds of record. Each comment gives the record's name, and then its value.
const (
	schemaRecords     = "schema"      // NAMESPACE/DATAID: the schema's text
	viewSchemaRecords = "view-schema" // a view's name: the schema's text
	viewIndexRecords  = "view-index"  // a namespace: the views with schemas that use it, one to a line

	rolloutRecords   = "rollout"      // NAMESPACE/DATAID: the storedRollout in progress
	endedRecords     = "last-rollout" // NAMESPACE/DATAID: the last storedRollout that ended
	candidateRecords = "candidate"    // NAMESPACE/DATAID: the candidate's text, kept after an abort to be corrected

	reviewRecords   = "review"        // a namespace whose changes need approval: empty
	proposalRecords = "proposal"      // a proposal's id: a storedProposal
	proposedRecords = "proposed-text" // ID/INDEX: the text or value of one change, while its proposal is open
)

func recordOf(kind string, id core.DocID) core.RecordID {
	return core.RecordID{Kind: kind, Name: id.String()}
}

func reviewRule(namespace string) core.RecordID {
	return core.RecordID{Kind: reviewRecords, Name: namespace}
}

func viewIndex(namespace string) core.RecordID {
	return core.RecordID{Kind: viewIndexRecords, Name: namespace}
}

func proposedText(proposal string, index int) core.RecordID {
	return core.RecordID{Kind: proposedRecords, Name: proposal + "/" + strconv.Itoa(index)}
}

func textOf(record *core.Record) string {
	return *storefmt.Decoded(record, func(value []byte) *string { return new(string(value)) })
}

// putViewIndex stores a namespace's index, or deletes it if it names no view.
func putViewIndex(namespace string, views []string) core.RecordOp {
	return core.RecordOp{ID: viewIndex(namespace), Value: []byte(strings.Join(views, "\n")), Delete: len(views) == 0}
}

// indexedViews decodes a namespace's index, which may be nil.
func indexedViews(index *core.Record) []view.Spec {
	if index == nil {
		return nil
	}
	return *storefmt.Decoded(index, func(names []byte) *[]view.Spec {
		var specs []view.Spec
		for _, name := range strings.Fields(string(names)) {
			spec, _ := view.Parse(name) // it was checked when its schema was set
			specs = append(specs, spec)
		}
		return &specs
	})
}

type storedPlan struct {
	Percent   float64  `json:"percent"`
	Labels    []string `json:"labels"`
	Addresses []string `json:"addresses"`
	Threshold int      `json:"threshold"`
}

func storePlan(p Plan) storedPlan {
	return storedPlan{Percent: p.Percent, Labels: p.Labels, Addresses: p.Addresses, Threshold: p.Threshold}
}

func (s storedPlan) plan() Plan {
	return Plan{Audience{Percent: s.Percent, Labels: s.Labels, Addresses: s.Addresses}, s.Threshold}
}

type storedRollout struct {
	// ID is 0 until the rollout's second write, because the first does not know its own revision.
	ID        uint64 `json:"id"`
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	State     string `json:"state"`
	storedPlan
	Base       uint64            `json:"base"`
	Format     format.Format     `json:"format"`
	Author     string            `json:"author"`
	ApprovedBy string            `json:"approvedBy,omitempty"`
	Message    string            `json:"message"`
	Started    time.Time         `json:"started"`
	Rejections []storedRejection `json:"rejections"`
	Ended      time.Time         `json:"ended,omitzero"`
	EndedBy    string            `json:"endedBy,omitempty"`
	Reason     string            `json:"reason,omitempty"`
}

type storedRejection struct {
	Client string    `json:"client"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
}

func putRollout(kind string, r Rollout) core.RecordOp {
	return jsonrecord.Put(kind, r.document().String(), storedRollout{
		ID: r.ID, Namespace: r.Namespace, DataID: r.DataID, State: r.State, storedPlan: storePlan(r.Plan),
		Base: r.Base, Format: r.Format, Author: r.Author, ApprovedBy: r.ApprovedBy, Message: r.Message,
		Started: r.Started, Ended: r.Ended, EndedBy: r.EndedBy, Reason: r.Reason,
		Rejections: convert(r.Rejections, func(one Rejection) storedRejection { return storedRejection(one) }),
	})
}

// decodedRollout is what the store keeps in memory beside a rollout's record. Readers share it.
type decodedRollout struct {
	rollout  Rollout
	canaries Canaries
	// served caches the candidate document that canaries were last given.
	served atomic.Pointer[core.Document]
}

func (d *decodedRollout) UnmarshalJSON(data []byte) (err error) {
	var s storedRollout
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	d.rollout = Rollout{
		ID: s.ID, Namespace: s.Namespace, DataID: s.DataID, State: s.State, Plan: s.plan(),
		Base: s.Base, Format: s.Format, Author: s.Author, ApprovedBy: s.ApprovedBy, Message: s.Message,
		Started: s.Started, Ended: s.Ended, EndedBy: s.EndedBy, Reason: s.Reason,
		Rejections: convert(s.Rejections, func(one storedRejection) Rejection { return Rejection(one) }),
	}
	d.canaries, err = d.rollout.Canaries(s.Base)
	return err
}

// decodeRollout returns nil for a nil record.
func decodeRollout(record *core.Record) *decodedRollout {
	return jsonrecord.Decode[decodedRollout](record)
}

type storedProposal struct {
	ID      string         `json:"id"`
	State   string         `json:"state"`
	Author  string         `json:"author"`
	Person  string         `json:"person"`
	Message string         `json:"message"`
	Time    time.Time      `json:"time"`
	Changes []storedChange `json:"changes"`
	Rollout *storedPlan    `json:"rollout,omitempty"`
	// Stale is part of the format, but is always false. Readers work it out from the documents.
	Stale     bool      `json:"stale"`
	DecidedBy string    `json:"decidedBy,omitempty"`
	Decided   time.Time `json:"decided,omitzero"`
	Comment   string    `json:"comment,omitempty"`
	RenewedAs string    `json:"renewedAs,omitempty"`
}

type storedChange struct {
	Namespace string        `json:"namespace"`
	DataID    string        `json:"dataId"`
	Op        string        `json:"op"`
	Key       string        `json:"key,omitempty"`
	Format    format.Format `json:"format,omitempty"`
	Part      int           `json:"part,omitempty"`
	AsString  bool          `json:"string,omitempty"`
	Base      uint64        `json:"base"`
}

func putProposal(p Proposal) core.RecordOp {
	stored := storedProposal{
		ID: p.ID, State: p.State, Author: p.Author, Person: p.Person, Message: p.Message, Time: p.Time,
		DecidedBy: p.DecidedBy, Decided: p.Decided, Comment: p.Comment, RenewedAs: p.RenewedAs,
		Changes: convert(p.Changes, func(one ProposedChange) storedChange { return storedChange(one) }),
	}
	if p.Rollout != nil {
		stored.Rollout = new(storePlan(*p.Rollout))
	}
	return jsonrecord.Put(proposalRecords, p.ID, stored)
}

func (s *storedProposal) proposal() Proposal {
	p := Proposal{
		ID: s.ID, State: s.State, Author: s.Author, Person: s.Person, Message: s.Message, Time: s.Time,
		DecidedBy: s.DecidedBy, Decided: s.Decided, Comment: s.Comment, RenewedAs: s.RenewedAs,
		Changes: convert(s.Changes, func(one storedChange) ProposedChange { return ProposedChange(one) }),
	}
	if s.Rollout != nil {
		p.Rollout = new(s.Rollout.plan())
	}
	return p
}

// convert keeps a nil slice nil and an empty one empty, because JSON writes them differently.
func convert[From, To any](from []From, one func(From) To) []To {
	if from == nil {
		return nil
	}
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = one(item)
	}
	return to
}
