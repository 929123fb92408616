package core

import (
	"context"
	"fmt"
)

func (m *manager) Apply(ctx context.Context, index uint64, data []byte) error {
	m.driving.Lock()
	defer m.driving.Unlock()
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
	if m.embedded() {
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

// transition is the effect of one entry, on the engine's rows and on memory.
// Memory changes only in install, after the engine has taken the rows.
type transition struct {
	state *state
	head  head
	rows  []Mutation

	changed   []*Document // every new version, in order
	docs      map[DocID]*stored
	forgotten map[DocID]bool
	records   map[RecordID]*Record
	receipts  []*receipt
	expired   int
}

func newTransition(from *state, index uint64, data []byte) (t *transition, stale bool, err error) {
	t = &transition{state: from, head: from.head}
	t.head.Index = index
	if len(data) > 0 {
		var decoded entry
		if err := decodeVersioned("it", data, &decoded); err != nil {
			return nil, false, err
		}
		switch version := data[0]; {
		case decoded.Upgrade:
			t.upgrade(version)
		case decoded.Restamp != "":
			err = t.run(&decoded)
		case decoded.Base > from.head.Revision:
			err = Errorf(ErrCorrupt, "it follows revision %d, but this store is at %d", decoded.Base, from.head.Revision)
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
	t.rows = append(t.rows, t.head.row())
	return t, stale, nil
}

func (t *transition) run(e *entry) error {
	t.rows = make([]Mutation, 0, 4*len(e.Commits)+1)
	t.docs = make(map[DocID]*stored, len(e.Commits))
	t.changed = make([]*Document, 0, len(e.Commits))
	if e.Restamp != "" {
		t.expandRestamp(e)
	}
	if e.Floor > t.head.Floor {
		t.raiseFloor(e.Floor)
	}
	for _, due := range t.state.receipts.due(e.UnixMilli) {
		key := receiptKey(due.Revision)
		t.delete(receiptBucket, key, weigh(key, encode(due)))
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
			added := &receipt{Once: *c.Once, Revision: t.head.Revision, UnixMilli: e.UnixMilli}
			t.put(receiptBucket, receiptKey(added.Revision), encode(added), weight{})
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

func (t *transition) put(bucket string, key, value []byte, replaced weight) weight {
	added := weigh(key, value)
	t.head.Tally.remove(replaced)
	t.head.Tally.add(added)
	t.rows = append(t.rows, Mutation{Bucket: bucket, Key: key, Value: value})
	return added
}

func (t *transition) delete(bucket string, key []byte, removed weight) {
	t.head.Tally.remove(removed)
	t.rows = append(t.rows, Mutation{Bucket: bucket, Key: key, Delete: true})
}

func (t *transition) raiseFloor(floor uint64) {
	t.head.Floor = floor
	t.forgotten = map[DocID]bool{}
	t.state.eachSlot(func(s *slot) {
		if s.doc.Deleted && s.doc.Version <= floor {
			t.forgotten[s.doc.ID] = true
			t.delete(versionBucket, versionKey(s.doc.ID), s.stamp)
			t.dropHistory(s.doc.ID, s.past)
		}
	})
}

func (t *transition) dropHistory(id DocID, rows []pastRow) {
	for _, row := range rows {
		t.delete(historyBucket, historyKey(id, row.version), row.weight)
	}
}

func (t *transition) edit(e *entry, c *commit, change *edit) error {
	id := DocID{change.Namespace, change.DataID}
	draft := t.docs[id]
	if draft == nil {
		draft = &stored{}
		if current := t.state.slot(id); current != nil && !t.forgotten[id] {
			*draft = current.stored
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
	text, undo, err := change.Splice.apply(base)
	if err != nil {
		return err
	}
	draft.doc = &Document{
		ID: id, Text: text, Format: change.Format, Version: t.head.Revision, Created: created,
		Deleted: change.Deleted, Author: c.Author, Message: c.Message, UnixMilli: e.UnixMilli,
	}
	t.changed = append(t.changed, draft.doc)

	if before != nil {
		value := encode(&pastVersion{Stamp: stampOf(before), Undo: undo})
		draft.past = append(draft.past, pastRow{before.Version, t.put(historyBucket, historyKey(id, before.Version), value, weight{})})
	}
	if excess := len(draft.past) - max(e.History-1, 0); excess > 0 {
		t.dropHistory(id, draft.past[:excess])
		draft.past = draft.past[excess:]
	}
	return nil
}

func (t *transition) store(final *stored) {
	doc := final.doc
	final.stamp = t.put(versionBucket, versionKey(doc.ID), encode(stampOf(doc)), final.stamp)
	if doc.Deleted {
		t.delete(doc.ID.Namespace, []byte(doc.ID.DataID), final.text)
		final.text = weight{}
	} else if current := t.state.slot(doc.ID); current == nil || current.doc.Deleted || current.doc.Text != doc.Text {
		final.text = t.put(doc.ID.Namespace, []byte(doc.ID.DataID), []byte(doc.Text), final.text)
	}
}

func (t *transition) editRecord(change recordEdit) {
	id := RecordID{change.Kind, change.Name}
	key := recordKey(id)
	before, edited := t.records[id]
	if !edited {
		before = t.state.records[id.Kind][id.Name]
	}
	var replaced weight
	if before != nil {
		replaced = weigh(key, encode(before))
	}
	if t.records == nil {
		t.records = map[RecordID]*Record{}
	}
	if change.Deleted {
		t.records[id] = nil
		t.delete(recordBucket, key, replaced)
		return
	}
	t.records[id] = &Record{Value: change.Value, Version: t.head.Revision}
	t.put(recordBucket, key, encode(t.records[id]), replaced)
}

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
