package center

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
)

// The kinds of record that hold proposals.
const (
	proposalRecords = "proposal"      // by id
	proposedRecords = "proposed-text" // ID/INDEX: the text or value of one change, while its proposal is open
)

const (
	maxOpenProposals = 1000
	maxProposedBytes = 128 << 20
	// keptProposals is how many closed ones are remembered.
	keptProposals = 1000
)

// The states of a proposal.
const (
	proposalOpen      = "open"
	proposalApproved  = "approved"
	proposalDeclined  = "declined"
	proposalWithdrawn = "withdrawn"
	proposalRenewed   = "renewed"
)

// Proposal is a change that waits for a second person. What it would change is fixed for its life.
type Proposal struct {
	ID string `json:"id"`
	// State is open, approved, declined, withdrawn or renewed.
	State  string `json:"state"`
	Author string `json:"author"`
	// Person may not approve it: the author, or the maker of the author's token.
	Person  string           `json:"person"`
	Message string           `json:"message"`
	Time    time.Time        `json:"time"`
	Changes []ProposedChange `json:"changes"`
	// Rollout is set if approval starts one, instead of publishing.
	Rollout *RolloutPlan `json:"rollout,omitempty"`
	// Stale is filled in when an open proposal is read, if one of its bases has moved.
	Stale bool `json:"stale"`

	DecidedBy string    `json:"decidedBy,omitempty"`
	Decided   time.Time `json:"decided,omitzero"`
	Comment   string    `json:"comment,omitempty"`
	RenewedAs string    `json:"renewedAs,omitempty"`
}

// ProposedChange is one document's part in a proposal.
type ProposedChange struct {
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	// Op is put, delete, set-key or delete-key.
	Op     string        `json:"op"`
	Key    string        `json:"key,omitempty"`
	Format format.Format `json:"format,omitempty"`
	// Part and AsString are those of a key's edit.
	Part     int  `json:"part,omitempty"`
	AsString bool `json:"string,omitempty"`
	// Base is the version that the change was made to, or 0 for a new document.
	Base uint64 `json:"base"`
}

var opNames = []string{core.PutText: "put", core.DeleteDocument: "delete", core.SetKey: "set-key", core.DeleteKey: "delete-key"}

func (change ProposedChange) id() core.DocID {
	return core.DocID{Namespace: change.Namespace, DataID: change.DataID}
}

func baseOf(doc *core.Document) uint64 {
	if doc.Deleted {
		return 0
	}
	return doc.Version
}

// loadedProposal has its texts, if it is open, and its record's version.
type loadedProposal struct {
	Proposal
	texts   []string
	version uint64
}

func textName(proposal string, index int) string { return proposal + "/" + strconv.Itoa(index) }

func (p loadedProposal) ops(onBases bool) (ops []core.Op) {
	for i, change := range p.Changes {
		op := core.Op{Kind: core.OpKind(slices.Index(opNames, change.Op)), ID: change.id(), Text: p.texts[i], Format: change.Format}
		op.Key, op.Part, op.AsString = change.Key, change.Part, change.AsString
		if onBases {
			op.If = core.IfVersion(change.Base)
		}
		ops = append(ops, op)
	}
	return ops
}

// closing stores the proposal as it now is and drops its texts, unless someone else has closed it first.
func (p loadedProposal) closing() []core.RecordOp {
	p.Stale = false
	records := []core.RecordOp{core.PutRecord(proposalRecords, p.ID, p.Proposal)}
	records[0].If = core.IfVersion(p.version)
	for i := range p.Changes {
		records = append(records, core.RemoveRecord(proposedRecords, textName(p.ID, i)))
	}
	return records
}

// newProposalID is the same for each retry of a keyed request.
func newProposalID(once *core.Idempotency) string {
	var id [6]byte
	if once == nil {
		rand.Read(id[:])
	}
	for i := 0; once != nil && i < len(id); i++ {
		id[i] = once.Key[i] ^ once.Request[i]
	}
	return hex.EncodeToString(id[:])
}

// propose adds the proposal to a write. It refuses a change that could not be published as things stand.
func (c *Center) propose(ctx context.Context, caller *access.Caller, id string, change Change, write core.Write) (published Published, err error) {
	if c.has(core.RecordID{Kind: proposalRecords, Name: id}) {
		return published, core.Errorf(core.ErrKeyReused, "this idempotency key made the proposal %s some time ago; use a new key for another", id)
	}
	rehearsal, err := c.rehearse(ctx, change.Ops, change.Message, change.Rollout != nil)
	if err != nil {
		return published, err
	}
	proposal := Proposal{ID: id, State: proposalOpen, Author: caller.Name, Person: caller.Person(), Message: change.Message, Time: now(), Rollout: change.Rollout}
	size := 0
	for i, op := range change.Ops {
		if op.Format != "" {
			op.Format = rehearsal.After[i].Format // in its one spelling
		}
		proposal.Changes = append(proposal.Changes, ProposedChange{
			Namespace: op.ID.Namespace, DataID: op.ID.DataID, Op: opNames[op.Kind], Format: op.Format,
			Key: op.Key, Part: op.Part, AsString: op.AsString, Base: baseOf(rehearsal.Before[i]),
		})
		write.Records = append(write.Records, core.RecordOp{ID: core.RecordID{Kind: proposedRecords, Name: textName(id, i)}, Value: []byte(op.Text), Content: true})
		size += len(op.Text)
	}
	own := core.PutRecord(proposalRecords, id, proposal)
	own.If = core.IfVersion(0)
	var forgotten []core.RecordOp
	c.store.Read(func(v core.View) { forgotten, err = makeRoomForProposal(v, size) })
	if err != nil {
		return published, err
	}
	write.Records = append(append(write.Records, own), forgotten...)
	published.Result, err = c.store.Commit(ctx, caller, write)
	published.Warnings, published.Proposal = c.foresee(caller, rehearsal), &proposal
	return published, err
}

func makeRoomForProposal(v core.View, size int) (forgotten []core.RecordOp, err error) {
	var closed []*Proposal
	for _, record := range v.Records(proposalRecords) {
		if proposal := core.DecodeRecord[Proposal](record); proposal.State != proposalOpen {
			closed = append(closed, proposal)
		}
	}
	for _, record := range v.Records(proposedRecords) {
		size += len(record.Value)
	}
	if v.RecordCount(proposalRecords)-len(closed) >= maxOpenProposals || size > maxProposedBytes {
		return nil, core.Errorf(core.ErrRefused, "at most %d proposals, of %d MiB in all, can be open; approve or decline some first", maxOpenProposals, maxProposedBytes>>20)
	}
	slices.SortFunc(closed, func(a, b *Proposal) int { return b.Decided.Compare(a.Decided) })
	for _, proposal := range closed[min(len(closed), keptProposals):] {
		forgotten = append(forgotten, core.RemoveRecord(proposalRecords, proposal.ID))
	}
	return forgotten, nil
}

// shown returns a proposal if the caller may read all of its documents.
func (c *Center) shown(v core.View, caller *access.Caller, record *core.Record) (proposal Proposal, visible bool) {
	proposal, readable := *core.DecodeRecord[Proposal](record), c.readableBy(v, caller)
	for _, change := range proposal.Changes {
		doc := v.Document(change.id())
		if !readable(doc) {
			return Proposal{}, false
		}
		proposal.Stale = proposal.Stale || proposal.State == proposalOpen && baseOf(doc) != change.Base
	}
	return proposal, true
}

func (c *Center) findProposal(caller *access.Caller, id string) (found loadedProposal, err error) {
	c.store.Read(func(v core.View) {
		record, visible := v.Record(core.RecordID{Kind: proposalRecords, Name: id}), false
		if record != nil {
			found.Proposal, visible = c.shown(v, caller, record)
			found.version = record.Version
		}
		if !visible {
			err = core.Errorf(core.ErrNotFound, "there is no proposal %.50q among those of the documents that %s may read", id, caller.Name)
		}
		for i := 0; found.State == proposalOpen && i < len(found.Changes); i++ {
			found.texts = append(found.texts, string(v.Record(core.RecordID{Kind: proposedRecords, Name: textName(id, i)}).Value))
		}
	})
	return found, err
}

// Proposals lists those that the caller may see, newest first.
func (c *Center) Proposals(caller *access.Caller) []Proposal {
	listed := []Proposal{}
	c.store.Read(func(v core.View) {
		for _, record := range v.Records(proposalRecords) {
			if proposal, visible := c.shown(v, caller, record); visible {
				listed = append(listed, proposal)
			}
		}
	})
	slices.SortFunc(listed, func(a, b Proposal) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID)) })
	return listed
}

// Proposal returns one and, if it is open, what it would make of today's documents.
func (c *Center) Proposal(ctx context.Context, caller *access.Caller, id string) (Proposal, *Preview, error) {
	found, err := c.findProposal(caller, id)
	if err != nil || found.State != proposalOpen {
		return found.Proposal, nil, err
	}
	preview, _, err := c.compare(ctx, caller, Change{Ops: found.ops(!found.Stale), Rollout: found.Rollout})
	return found.Proposal, &preview, err
}
