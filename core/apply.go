package core

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/keelson-config/keelson/internal/storefmt"
)

func (m *manager) Apply(ctx context.Context, index uint64, data []byte) error {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	if m.failure != nil {
		return m.failure
	}
	if index <= m.working.head.Index {
		return nil
	}
	next, stale, err := newTransition(m.working, index, data)
	if err != nil {
		return fmt.Errorf("log entry %d: %w", index, err)
	}
	if err := m.engine.Write(ctx, next.rows); err != nil {
		return m.fail("write", err)
	}
	if m.embedded {
		if err := m.engine.Sync(ctx); err != nil {
			return m.fail("sync", err)
		}
	}

	m.mu.Lock()
	next.install()
	visible := m.served == m.working
	m.mu.Unlock()
	if visible {
		m.hub.announce(next.changed)
		for id := range next.records {
			m.hub.announceRecords(id.Kind)
		}
	} else {
		m.serveIfCaughtUp()
	}
	if stale {
		return ErrStaleEntry
	}
	return nil
}

// transition is the effect of one log entry, on the engine's rows and on the state in memory. Memory changes
// only in install, after the rows are queued for the engine, so a failed write leaves it as it was.
type transition struct {
	state *state
	head  storefmt.Head
	rows  []Mutation

	changed   []*Document // every new version, in order
	docs      map[DocID]*storedDoc
	forgotten map[DocID]bool
	records   map[RecordID]*Record
	receipts  []*storefmt.Receipt
	expired   int
}

// newTransition works out the effect of an entry. If the entry is stale or empty, only the index advances.
func newTransition(from *state, index uint64, data []byte) (t *transition, stale bool, _ error) {
	t = &transition{state: from, head: from.head}
	t.head.Index = index
	if len(data) > 0 {
		var decoded storefmt.Entry
		version, err := decoded.Decode(data)
		if err != nil {
			return nil, false, err
		}
		switch {
		case decoded.Upgrade:
			t.upgrade(version)
		case decoded.BumpRevision != "":
			err = t.run(&decoded)
		case decoded.Base > from.head.Revision:
			err = Errorf(ErrCorrupt, "it follows revision %d, but this store is at %d",
				decoded.Base, from.head.Revision)
		case version > from.head.Version:
			err = Errorf(ErrCorrupt, "it is of cluster version %d, but this store is at %d", version, from.head.Version)
		case decoded.Base < from.head.Revision || version < from.head.Version:
			stale = true
		default:
			err = t.run(&decoded)
		}
		if err != nil {
			return nil, false, err
		}
	}
	t.rows = append(t.rows, headRow(&t.head))
	return t, stale, nil
}

func (t *transition) run(e *storefmt.Entry) error {
	t.rows = make([]Mutation, 0, 4*len(e.Commits)+1)
	t.docs = make(map[DocID]*storedDoc, len(e.Commits))
	t.changed = make([]*Document, 0, len(e.Commits))
	if e.BumpRevision != "" {
		t.expandBumpRevision(e)
	}
	if e.Floor > t.head.Floor {
		t.raiseFloor(e.Floor)
	}
	for _, due := range t.state.receipts.due(e.UnixMilli) {
		key := storefmt.ReceiptKey(due.Revision)
		t.delete(storefmt.ReceiptBucket, key, storefmt.SumRow(key, storefmt.EncodeRow(due)))
		t.expired++
	}
	for i := range e.Commits {
		c := &e.Commits[i]
		t.head.Revision++
		for j := range c.Edits {
			if err := t.edit(e, c, &c.Edits[j]); err != nil {
				return err
			}
		}
		for _, record := range c.Records {
			t.editRecord(record)
		}
		if c.Once != nil {
			added := &storefmt.Receipt{Once: *c.Once, Revision: t.head.Revision, UnixMilli: e.UnixMilli}
			key := storefmt.ReceiptKey(added.Revision)
			t.put(storefmt.ReceiptBucket, key, storefmt.EncodeRow(added), storefmt.RowSum{})
			t.receipts = append(t.receipts, added)
		}
	}
	// A document that changed many times in the entry is written once.
	for _, doc := range t.changed {
		if final := t.docs[doc.ID]; final.doc == doc {
			t.store(final)
		}
	}
	return nil
}

// put writes a row, and updates the checksum. replaced is the sum of the row that it overwrites, if any.
func (t *transition) put(bucket string, key, value []byte, replaced storefmt.RowSum) storefmt.RowSum {
	added := storefmt.SumRow(key, value)
	t.head.Checksum.Remove(replaced)
	t.head.Checksum.Add(added)
	t.rows = append(t.rows, Mutation{Bucket: bucket, Key: key, Value: value})
	return added
}

func (t *transition) delete(bucket string, key []byte, removed storefmt.RowSum) {
	t.head.Checksum.Remove(removed)
	t.rows = append(t.rows, Mutation{Bucket: bucket, Key: key, Delete: true})
}

// raiseFloor forgets the tombstones at or below floor, along with their history.
func (t *transition) raiseFloor(floor uint64) {
	t.head.Floor = floor
	t.forgotten = map[DocID]bool{}
	t.state.eachSlot(func(s *slot) {
		if s.doc.Deleted && s.doc.Version <= floor {
			t.forgotten[s.doc.ID] = true
			t.delete(storefmt.VersionBucket, versionKey(s.doc.ID), s.metadata)
			t.dropHistory(s.doc.ID, s.past)
		}
	})
}

func (t *transition) dropHistory(id DocID, rows []pastRow) {
	for _, row := range rows {
		t.delete(storefmt.HistoryBucket, historyKey(id, row.version), row.sum)
	}
}

// edit makes the next version of a document, and moves the one before it to history.
func (t *transition) edit(e *storefmt.Entry, c *storefmt.Commit, change *storefmt.Edit) error {
	id := DocID{change.Namespace, change.DataID}
	draft := t.docs[id]
	if draft == nil {
		draft = &storedDoc{}
		if current := t.state.slot(id); current != nil && !t.forgotten[id] {
			*draft = current.storedDoc
		}
		t.docs[id] = draft
	}
	before, base, created := draft.doc, "", t.head.Revision
	if before != nil {
		id, base = before.ID, before.Text
		if !before.Deleted {
			created = before.Created
		}
	}
	text, undo, err := change.Splice.Apply(base)
	if err != nil {
		return err
	}
	draft.doc = &Document{
		ID: id, Text: text, Format: change.Format, Version: t.head.Revision, Created: created,
		Deleted: change.Deleted, Author: c.Author, Message: c.Message, UnixMilli: e.UnixMilli,
	}
	t.changed = append(t.changed, draft.doc)

	if before != nil {
		value := storefmt.EncodeRow(&storefmt.PastVersion{Metadata: metadataOf(before), Undo: undo})
		sum := t.put(storefmt.HistoryBucket, historyKey(id, before.Version), value, storefmt.RowSum{})
		draft.past = append(draft.past, pastRow{before.Version, sum})
	}
	if excess := len(draft.past) - max(e.History-1, 0); excess > 0 {
		t.dropHistory(id, draft.past[:excess])
		draft.past = draft.past[excess:]
	}
	return nil
}

// store writes the rows of a document's current version. Text that has not changed is not written again.
func (t *transition) store(final *storedDoc) {
	doc := final.doc
	metadata := metadataOf(doc)
	final.metadata = t.put(storefmt.VersionBucket, versionKey(doc.ID), storefmt.EncodeRow(&metadata), final.metadata)
	if doc.Deleted {
		t.delete(doc.ID.Namespace, []byte(doc.ID.DataID), final.text)
		final.text = storefmt.RowSum{}
		return
	}
	if current := t.state.slot(doc.ID); current == nil || current.doc.Deleted || current.doc.Text != doc.Text {
		final.text = t.put(doc.ID.Namespace, []byte(doc.ID.DataID), []byte(doc.Text), final.text)
	}
}

func (t *transition) editRecord(change storefmt.RecordEdit) {
	id := RecordID{change.Kind, change.Name}
	key := recordKey(id)
	before, edited := t.records[id]
	if !edited {
		before = t.state.records[id.Kind][id.Name]
	}
	var replaced storefmt.RowSum
	if before != nil {
		replaced = storefmt.SumRow(key, storefmt.EncodeRow(before))
	}
	if t.records == nil {
		t.records = map[RecordID]*Record{}
	}
	if change.Deleted {
		t.records[id] = nil
		t.delete(storefmt.RecordBucket, key, replaced)
		return
	}
	t.records[id] = &Record{Value: change.Value, Version: t.head.Revision}
	t.put(storefmt.RecordBucket, key, storefmt.EncodeRow(t.records[id]), replaced)
}

// install applies the transition to the state in memory.
func (t *transition) install() {
	s := t.state
	s.head = t.head
	for id := range t.forgotten {
		s.forget(id)
	}
	for _, doc := range t.changed {
		if final := t.docs[doc.ID]; final.doc == doc {
			s.put(*final)
		}
	}
	for id, record := range t.records {
		s.setRecord(id, record)
	}
	s.receipts.dropOldest(t.expired)
	for _, added := range t.receipts {
		s.receipts.add(added)
	}
}

// upgrade raises the cluster version. This is where rows are converted when a version changes their layout.
// Version 2 changes none.
func (t *transition) upgrade(version byte) { t.head.Version = max(t.head.Version, version) }

// expandBumpRevision raises the revision to the entry's time in microseconds, and fills the entry with
// one commit that gives every document a new version there.
func (t *transition) expandBumpRevision(e *storefmt.Entry) {
	t.head.Revision = max(t.head.Revision, uint64(time.UnixMilli(e.UnixMilli).UnixMicro())-1)
	t.head.Floor = t.head.Revision

	all := storefmt.Commit{Author: "keelson", Message: e.BumpRevision}
	var docs []*Document
	t.state.eachSlot(func(s *slot) { docs = append(docs, s.doc) })
	slices.SortFunc(docs, byVersion)
	for _, doc := range docs {
		all.Edits = append(all.Edits, editOf(doc, storefmt.Splice{}))
	}
	// The nodes that declared capacities belonged to the old cluster.
	for node := range t.state.records[storefmt.CapacityRecords] {
		all.Records = append(all.Records, storefmt.RecordEdit{
			Kind: storefmt.CapacityRecords, Name: node, Deleted: true,
		})
	}
	// The new versions must not push old ones out of history.
	e.Commits, e.History = []storefmt.Commit{all}, math.MaxInt32
}
