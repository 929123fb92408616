package core

import (
	"context"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core/format"
)

// Guard may refuse a write because of the state that it would produce. The leader calls it while it puts writes in
// order, so no write can bypass it, and nothing changes between its check and the commit. It must not call the manager.
type Guard func(*Pending) error

// Pending is a write that has passed its own checks, with the state that it would produce. It is valid
// only during the call to the Guard.
type Pending struct {
	Write *Write
	// Documents are the new versions.
	Documents []*Document
	planner   *planner
}

// Any reports whether there may be a record of the kind, before or after the write. It is a cheap
// test, which can be true when there is none.
func (p *Pending) Any(kind string) bool {
	return len(p.planner.state.records[kind]) > 0 || p.planner.records != nil || len(p.Write.Records) > 0
}

// Before returns a document as it is without the write.
func (p *Pending) Before(id DocID) *Document { return p.planner.document(id) }

// Document returns a document as the write would leave it.
func (p *Pending) Document(id DocID) *Document {
	if at := slices.IndexFunc(p.Documents, func(doc *Document) bool { return doc.ID == id }); at >= 0 {
		return p.Documents[at]
	}
	return p.Before(id)
}

// Sets reports whether the write sets or deletes a record.
func (p *Pending) Sets(id RecordID) bool { return p.recordOp(id) >= 0 }

func (p *Pending) recordOp(id RecordID) int {
	return slices.IndexFunc(p.Write.Records, func(op RecordOp) bool { return op.ID == id })
}

// Record returns a record as the write would leave it, or nil. A record that the write sets has no version yet.
func (p *Pending) Record(id RecordID) *Record {
	switch at := p.recordOp(id); {
	case at < 0:
		return p.planner.record(id)
	case p.Write.Records[at].Delete:
		return nil
	default:
		return &Record{Value: p.Write.Records[at].Value}
	}
}

// Parse returns doc's parsed form, from the store's cache.
func (p *Pending) Parse(doc *Document) (*format.Document, error) { return p.planner.parsed.parse(doc) }

// DryRunResult is what a write would do.
type DryRunResult struct {
	// Before and After have a document for each operation. They are empty if the write failed before
	// it reached the Guard.
	Before, After []*Document
	Warnings      []string
}

func (m *manager) DryRun(ctx context.Context, write Write) (dryRun DryRunResult, err error) {
	if dryRun.Warnings, err = m.checker.check(ctx, &write); err != nil {
		return dryRun, err
	}
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	if err := m.usable(); err != nil {
		return dryRun, err
	}
	plan := m.newPlanner(time.Now(), 1)
	plan.guard = func(p *Pending) error {
		dryRun.After = p.Documents
		for _, doc := range p.Documents {
			dryRun.Before = append(dryRun.Before, p.Before(doc.ID))
		}
		if m.guard == nil {
			return nil
		}
		return m.guard(p)
	}
	result, err := plan.add(&write)
	dryRun.Warnings = append(dryRun.Warnings, result.Warnings...)
	return dryRun, err
}
