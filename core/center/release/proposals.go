package release

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/jsonrecord"
)

const (
	maxOpenProposals = 1000
	maxProposedBytes = 128 << 20
	// keptProposals is how many closed proposals are remembered.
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

// Proposal is a change that waits for a second person. Its edits never change.
type Proposal struct {
	ID string `json:"id"`
	// State is open, approved, declined, withdrawn or renewed.
	State  string `json:"state"`
	Author string `json:"author"`
	// Person is the author, or the user who made the author's token. They may not approve the proposal.
	Person  string           `json:"person"`
	Message string           `json:"message"`
	Time    time.Time        `json:"time"`
	Changes []ProposedChange `json:"changes"`
	// Rollout is set if approval starts one, instead of publishing.
	Rollout *Plan `json:"rollout,omitempty"`
	// Stale is set on an open proposal if one of its documents has changed since it was made.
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
	// Part and AsString are the options of a key edit, as in core.Op.
	Part     int  `json:"part,omitempty"`
	AsString bool `json:"string,omitempty"`
	// Base is the version that the change was made to, or 0 for a new document.
	Base uint64 `json:"base"`
}

var opNames = []string{
	core.PutText: "put", core.DeleteDocument: "delete", core.SetKey: "set-key", core.DeleteKey: "delete-key",
}

func (p *Proposal) madeBy(caller *access.Caller) bool {
	return p.Author == caller.Name && p.Person == caller.Person()
}

func (change ProposedChange) id() core.DocID {
	return core.DocID{Namespace: change.Namespace, DataID: change.DataID}
}

func baseOf(doc *core.Document) uint64 {
	if doc.Deleted {
		return 0
	}
	return doc.Version
}

// loadedProposal is a proposal with its record's version and, if it is open, the text of each change.
type loadedProposal struct {
	Proposal
	texts   []string
	version uint64
}

// ops returns the proposal's operations. With onBases, each is conditional on the version that it was made for.
func (p loadedProposal) ops(onBases bool) (ops []core.Op) {
	for i, change := range p.Changes {
		op := core.Op{
			Kind: core.OpKind(slices.Index(opNames, change.Op)), ID: change.id(), Text: p.texts[i],
			Format: change.Format, Key: change.Key, Part: change.Part, AsString: change.AsString,
		}
		if onBases {
			op.If = core.IfVersion(change.Base)
		}
		ops = append(ops, op)
	}
	return ops
}

// closingRecords store the closed proposal and drop its texts, on condition that nobody else has closed it first.
func (p loadedProposal) closingRecords() []core.RecordOp {
	records := []core.RecordOp{putProposal(p.Proposal)}
	records[0].If = core.IfVersion(p.version)
	for i := range p.Changes {
		records = append(records, core.RecordOp{ID: proposedText(p.ID, i), Delete: true})
	}
	return records
}

// newProposalID is random, except that every retry of a request with an idempotency key gets the same id.
func newProposalID(once *core.Idempotency) string {
	var id [6]byte
	if once == nil {
		rand.Read(id[:])
	} else {
		for i := range id {
			id[i] = once.Key[i] ^ once.Request[i]
		}
	}
	return hex.EncodeToString(id[:])
}

// Propose stores a change for a second person to approve. It refuses one that could not be published now.
// The caller's role must have been checked.
func (r *Reviews) Propose(
	ctx context.Context, caller *access.Caller, change Change, once *core.Idempotency,
) (Outcome, error) {
	return r.propose(ctx, caller, newProposalID(once), change, core.Write{Once: once})
}

// propose adds the records of a new proposal to a write, and commits it.
func (r *Reviews) propose(
	ctx context.Context, caller *access.Caller, id string, change Change, write core.Write,
) (outcome Outcome, err error) {
	if r.store.HasRecord(core.RecordID{Kind: proposalRecords, Name: id}) {
		return outcome, core.Errorf(core.ErrKeyReused,
			"this idempotency key made the proposal %s some time ago; use a new key for another", id)
	}
	dryRun, err := DryRun(ctx, r.store, change)
	if err != nil {
		return outcome, err
	}
	proposal := Proposal{
		ID: id, State: proposalOpen, Author: caller.Name, Person: caller.Person(),
		Message: change.Message, Time: now(), Rollout: change.Rollout,
	}
	size := 0
	for i, op := range change.Ops {
		if op.Format != "" {
			op.Format = dryRun.After[i].Format // the format's canonical name
		}
		proposal.Changes = append(proposal.Changes, ProposedChange{
			Namespace: op.ID.Namespace, DataID: op.ID.DataID, Op: opNames[op.Kind], Format: op.Format,
			Key: op.Key, Part: op.Part, AsString: op.AsString, Base: baseOf(dryRun.Before[i]),
		})
		text := core.RecordOp{ID: proposedText(id, i), Value: []byte(op.Text), Content: true}
		write.Records = append(write.Records, text)
		size += len(op.Text)
	}
	own := putProposal(proposal)
	own.If = core.IfVersion(0)
	var forgotten []core.RecordOp
	r.store.Read(func(state core.State) { forgotten, err = enforceQuota(state, size) })
	if err != nil {
		return outcome, err
	}
	write.Records = append(append(write.Records, own), forgotten...)
	outcome.Result, err = r.store.Commit(ctx, caller, write)
	outcome.Warnings, outcome.Proposal = r.store.DryRunWarnings(caller, dryRun), &proposal
	return outcome, err
}

// enforceQuota fails if one more open proposal of this size would be too much.
// Otherwise it returns the operations that remove the oldest closed proposals.
func enforceQuota(state core.State, size int) (forgotten []core.RecordOp, err error) {
	var closed []*storedProposal
	for _, record := range state.Records(proposalRecords) {
		if proposal := jsonrecord.Decode[storedProposal](record); proposal.State != proposalOpen {
			closed = append(closed, proposal)
		}
	}
	for _, record := range state.Records(proposedRecords) {
		size += len(record.Value)
	}
	if state.RecordCount(proposalRecords)-len(closed) >= maxOpenProposals || size > maxProposedBytes {
		return nil, core.Errorf(core.ErrRefused,
			"at most %d proposals, of %d MiB in all, can be open; approve or decline some first",
			maxOpenProposals, maxProposedBytes>>20)
	}
	slices.SortFunc(closed, func(a, b *storedProposal) int { return b.Decided.Compare(a.Decided) })
	for _, proposal := range closed[min(len(closed), keptProposals):] {
		forgotten = append(forgotten, jsonrecord.Remove(proposalRecords, proposal.ID))
	}
	return forgotten, nil
}

// visible decodes a proposal, if the caller may read all of its documents.
func (r *Reviews) visible(state core.State, caller *access.Caller, record *core.Record) (Proposal, bool) {
	proposal, listable := jsonrecord.Decode[storedProposal](record).proposal(), r.store.Listable(state, caller)
	for _, change := range proposal.Changes {
		doc := state.Document(change.id())
		if !listable(doc) {
			return Proposal{}, false
		}
		if proposal.State == proposalOpen && baseOf(doc) != change.Base {
			proposal.Stale = true
		}
	}
	return proposal, true
}

func (r *Reviews) load(caller *access.Caller, id string) (found loadedProposal, err error) {
	visible := false
	r.store.Read(func(state core.State) {
		if record := state.Record(core.RecordID{Kind: proposalRecords, Name: id}); record != nil {
			found.Proposal, visible = r.visible(state, caller, record)
			found.version = record.Version
		}
		if found.State == proposalOpen {
			for i := range found.Changes {
				found.texts = append(found.texts, string(state.Record(proposedText(id, i)).Value))
			}
		}
	})
	if !visible {
		return found, core.Errorf(core.ErrNotFound,
			"there is no proposal %.50q among those of the documents that %s may read", id, caller.Name)
	}
	return found, nil
}

// Proposals lists the proposals that the caller may see, newest first.
func (r *Reviews) Proposals(caller *access.Caller) []Proposal {
	listed := []Proposal{}
	r.store.Read(func(state core.State) {
		for _, record := range state.Records(proposalRecords) {
			if proposal, visible := r.visible(state, caller, record); visible {
				listed = append(listed, proposal)
			}
		}
	})
	slices.SortFunc(listed, func(a, b Proposal) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID)) })
	return listed
}

// Proposal returns one proposal and, if it is open, the change that it would make to the current documents.
func (r *Reviews) Proposal(caller *access.Caller, id string) (Proposal, *Change, error) {
	found, err := r.load(caller, id)
	if err != nil || found.State != proposalOpen {
		return found.Proposal, nil, err
	}
	return found.Proposal, &Change{Ops: found.ops(!found.Stale), Rollout: found.Rollout}, nil
}
