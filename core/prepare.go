package core

import (
	"errors"
	"log/slog"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/errkind"
	"github.com/keelson-config/keelson/internal/storefmt"
)

const (
	// prepareBudget is how long Prepare goes on adding writes to one entry. Slow edits of large
	// documents then go out in several entries, so the first callers do not wait for the last.
	prepareBudget = 50 * time.Millisecond
	// entryBudget is the size past which an entry takes no more writes. It leaves room under the log's
	// limit for the write that crosses it, however large.
	entryBudget = 16 << 20
	// maxCommitSize bounds one write in the log, where a key edit or a Clear can take far more than was sent.
	maxCommitSize = MaxWriteSize + 8<<20
	// editOverhead is an upper bound on what an edit takes in the log beside its names and text.
	editOverhead = 48
)

var errCommitTooLarge = Errorf(ErrTooLarge, "the write changes over %d bytes at once; split it into several",
	maxCommitSize)

func (m *manager) Prepare(writes []Write, now time.Time) ([]byte, []Outcome, error) {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	if err := m.usable(); err != nil {
		return nil, nil, err
	}
	plan := m.newPlanner(now, len(writes))
	plan.entry.Floor = plan.quota.trim(m.limits.Tombstones)

	outcomes := make([]Outcome, 0, len(writes))
	started := time.Now()
	for i := range writes {
		result, err := plan.add(&writes[i])
		outcomes = append(outcomes, Outcome{result, AsError(err)})
		if plan.size > entryBudget || time.Since(started) > prepareBudget {
			break
		}
	}
	return plan.entry.Encode(m.working.head.Version), outcomes, nil
}

// planner builds one entry. Each write sees the ones before it.
type planner struct {
	state    *state
	limits   Limits
	embedded bool
	guard    Guard
	parsed   parseCache
	logger   *slog.Logger

	entry storefmt.Entry
	// size is an upper bound on the entry's encoded size.
	size  int
	quota quota
	// docs, records and receipts are what the accepted writes have changed. A nil record is a deleted one.
	docs     map[DocID]*Document
	records  map[RecordID]*Record
	receipts receipts
	// pending is reused for each call to the guard, to save an allocation.
	pending Pending
}

func (m *manager) newPlanner(now time.Time, writes int) *planner {
	return &planner{
		state: m.working, limits: m.limits, embedded: m.embedded, guard: m.guard, parsed: m.parsed, logger: m.logger,
		entry: storefmt.Entry{
			Base: m.working.head.Revision, UnixMilli: now.UnixMilli(), History: m.limits.History,
			Commits: make([]storefmt.Commit, 0, writes),
		},
		docs:  make(map[DocID]*Document, writes),
		quota: newQuota(m.working, m.engine.traits.Capacity),
	}
}

// add plans one write. A panic in a parser or the guard fails only that write. If it ended the
// process, the client would send the write to each new leader, and end that one too.
func (p *planner) add(write *Write) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			// Only a runtime error is logged, because any other value may quote the document.
			runtimeError, _ := cause.(runtime.Error)
			p.logger.Error("a bug in Keelson failed a write", "error", runtimeError, "stack", string(debug.Stack()))
			err = Errorf(ErrInternal,
				"a bug in Keelson failed this write, and nothing was changed; the leader's log has the details")
		}
	}()
	return p.plan(write)
}

// plan changes the planner only once the write has passed every check.
func (p *planner) plan(write *Write) (Result, error) {
	if write.Once != nil {
		if revision, err := p.earlier(write.Once); revision != 0 || err != nil {
			return Result{Revision: revision}, err
		}
	}
	if err := write.Permit.Check(p.record, time.UnixMilli(p.entry.UnixMilli)); err != nil {
		return Result{}, err
	}
	ops := write.Ops
	if write.Clear {
		ops = p.deleteEverything()
	}

	result := Result{Revision: p.entry.Base + uint64(len(p.entry.Commits)) + 1}
	planned := storefmt.Commit{
		Author: write.Author, Message: write.Message, Once: write.Once, Edits: make([]storefmt.Edit, len(ops)),
	}
	next := make([]*Document, len(ops))
	// size is how much the store grows, logged how much the entry does, and adds whether the quota applies.
	size, logged, adds := 0, 0, false
	for i := range ops {
		current := p.document(ops[i].ID)
		doc, warnings, err := p.run(&ops[i], current)
		if err != nil {
			return Result{}, err
		}
		doc.Version = result.Revision
		next[i], result.Warnings = doc, append(result.Warnings, warnings...)
		change := storefmt.SpliceBetween(current.Text, doc.Text)
		planned.Edits[i] = editOf(doc, change)
		// What a change removes moves to history, so only what it inserts is growth.
		size += len(change.Insert) + len(write.Author) + len(write.Message) + rowOverhead(doc.ID)
		// A step that brings no new text, such as the abort of a rollout, must fit in a full store.
		adds = adds || !doc.Deleted && ops[i].Kind != Touch
		logged += len(change.Insert) + len(doc.ID.Namespace) + len(doc.ID.DataID) + editOverhead
		if logged > maxCommitSize {
			return Result{}, errCommitTooLarge
		}
	}
	for _, op := range write.Records {
		if err := p.checkRecord(op); err != nil {
			return Result{}, err
		}
		planned.Records = append(planned.Records, storefmt.RecordEdit{
			Kind: op.ID.Kind, Name: op.ID.Name, Value: op.Value, Deleted: op.Delete,
		})
		size += len(op.ID.Name) + len(op.Value)
		adds = adds || op.Content
		logged += len(op.ID.Kind) + len(op.ID.Name) + len(op.Value) + editOverhead
		if logged > maxCommitSize {
			return Result{}, errCommitTooLarge
		}
	}
	if p.guard != nil {
		p.pending = Pending{write, next, p}
		if err := p.guard(&p.pending); err != nil {
			return Result{}, err
		}
	}
	floor, err := p.quota.take(int64(size), adds)
	if err != nil {
		return Result{}, err
	}

	p.entry.Floor = max(p.entry.Floor, floor)
	p.entry.Commits = append(p.entry.Commits, planned)
	p.size += logged + len(write.Author) + len(write.Message)
	p.remember(write, next, result.Revision)
	return result, nil
}

// remember makes an accepted write visible to the writes after it.
func (p *planner) remember(write *Write, docs []*Document, revision uint64) {
	for _, doc := range docs {
		p.docs[doc.ID] = doc
	}
	for _, op := range write.Records {
		if p.records == nil {
			p.records = map[RecordID]*Record{}
		}
		p.records[op.ID] = nil
		if !op.Delete {
			p.records[op.ID] = &Record{Value: op.Value, Version: revision}
		}
	}
	if write.Once != nil {
		p.receipts.add(&storefmt.Receipt{Once: *write.Once, Revision: revision, UnixMilli: p.entry.UnixMilli})
	}
}

// earlier returns the revision at which a write with this idempotency key was already applied, or 0.
func (p *planner) earlier(once *Idempotency) (uint64, error) {
	found := p.receipts.byKey[once.Key]
	if found == nil {
		found = p.state.receipts.byKey[once.Key]
	}
	switch {
	case found == nil || expired(found, p.entry.UnixMilli):
		if len(p.state.receipts.queue) >= maxReceipts {
			return 0, Errorf(ErrOverloaded, "over %d writes carried an idempotency key in %v; slow down",
				maxReceipts, receiptLifetime)
		}
		return 0, nil
	case found.Once.Request != once.Request:
		return 0, Errorf(ErrKeyReused,
			"this idempotency key was already used for a different request; use a new key for each")
	}
	return found.Revision, nil
}

func (p *planner) document(id DocID) *Document {
	if doc := p.docs[id]; doc != nil {
		return doc
	}
	return p.state.document(id)
}

func (p *planner) deleteEverything() (ops []Op) {
	p.state.live.Ascend(func(id DocID) bool {
		if p.docs[id] == nil {
			ops = append(ops, Op{Kind: DeleteDocument, ID: id})
		}
		return true
	})
	for id, doc := range p.docs {
		if !doc.Deleted {
			ops = append(ops, Op{Kind: DeleteDocument, ID: id})
		}
	}
	return ops
}

func (p *planner) record(id RecordID) *Record {
	if record, planned := p.records[id]; planned {
		return record
	}
	return p.state.records[id.Kind][id.Name]
}

func (p *planner) checkRecord(op RecordOp) error {
	current := p.record(op.ID)
	var version uint64
	if current != nil {
		version = current.Version
	}
	if !op.If.Holds(current != nil, version) {
		return Errorf(ErrVersionMismatch, "the %s record %q is not as the write expects", op.ID.Kind, op.ID.Name)
	}
	return nil
}

// run returns what the operation makes of the document.
func (p *planner) run(op *Op, current *Document) (next *Document, warnings []string, err error) {
	if err := op.If.require(current); err != nil {
		return nil, nil, err
	}
	switch op.Kind {
	case DeleteDocument:
		return &Document{ID: op.ID, Format: current.Format, Deleted: true}, nil, current.MustExist()
	case Touch:
		return &Document{ID: op.ID, Format: current.Format, Text: current.Text}, nil, current.MustExist()
	case PutText:
		next = &Document{ID: op.ID, Format: current.NextFormat(op.Format), Text: op.Text}
		if op.CheckedAs == next.Format {
			return next, nil, nil
		}
		parsed, err := parseNewText(op, current)
		if err != nil {
			return nil, nil, err
		}
		return next, parsed.Warnings(), p.checkSyntax(op.ID, parsed)
	default:
		return p.editKey(op, current)
	}
}

func (p *planner) checkSyntax(id DocID, parsed *format.Document) error {
	if parsed.UsesNewSyntax() {
		return requireVersion2(int(p.state.head.Version), p.embedded, id)
	}
	return nil
}

func (p *planner) editKey(op *Op, current *Document) (next *Document, warnings []string, err error) {
	if current.Deleted {
		if op.Kind == DeleteKey {
			return nil, nil, current.MustExist()
		}
		current = &Document{ID: op.ID, Format: current.NextFormat(op.Format)}
	}
	before, err := p.parsed.parse(current)
	if err != nil {
		return nil, nil, err
	}
	var after *format.Document
	if op.Kind == SetKey {
		after, err = before.SetAt(op.target(), op.Text)
	} else {
		after, err = before.DeleteAt(op.target())
	}
	if errors.Is(err, format.ErrNoKey) {
		return nil, nil, errkind.MissingKey(op.ID.String(), before, op.Key)
	}
	if err != nil {
		return nil, nil, contentError(op.ID, err)
	}
	if err := p.limits.CheckSize(op.ID, current.Format, after.Text()); err != nil {
		return nil, nil, err
	}
	if err := refuseNewProblems(op.ID, before, after); err != nil {
		return nil, nil, err
	}
	if err := p.checkSyntax(op.ID, after); err != nil {
		return nil, nil, err
	}
	next = &Document{ID: op.ID, Format: current.Format, Text: after.Text()}
	p.parsed.keep(next, after)
	return next, after.WarningsSince(before), nil
}
