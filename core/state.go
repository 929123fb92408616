package core

import (
	"github.com/google/btree"

	"github.com/keelson-config/keelson/internal/storefmt"
)

// state is the store's contents in memory: everything except the texts of old versions.
type state struct {
	head       storefmt.Head
	namespaces map[string]*namespace
	live       *btree.BTreeG[DocID]
	deleted    *btree.BTreeG[DocID] // the tombstones, for lists
	tombstones int
	records    map[string]map[string]*Record
	receipts   receipts
	// untrimmable is how many tombstones there were when quota.trim last found none to forget. That happens
	// when the oldest share a revision with those to keep, as after a Clear. It is not replicated.
	untrimmable int
}

// namespace links its documents in a list ordered by version, so that a watcher finds what changed
// since a revision without looking at what did not.
type namespace struct {
	slots  map[string]*slot
	newest *slot
}

// slot is a document's place in its namespace's list.
type slot struct {
	storedDoc
	older, newer *slot
}

// storedDoc is a document, with the sums of the rows that the engine holds for it.
type storedDoc struct {
	doc            *Document
	metadata, text storefmt.RowSum
	// past lists the history rows, oldest first. Its elements never change, so a reader may keep the slice.
	past []pastRow
}

type pastRow struct {
	version uint64
	sum     storefmt.RowSum
}

func (s *storedDoc) bytes() int64 {
	total := int64(s.metadata.Size) + int64(s.text.Size)
	for _, row := range s.past {
		total += int64(row.sum.Size)
	}
	return total
}

func newState(owner string) *state {
	return &state{
		head:       storefmt.Head{Owner: owner, Version: storefmt.FirstClusterVersion},
		namespaces: map[string]*namespace{},
		live:       newIndex(),
		deleted:    newIndex(),
		records:    map[string]map[string]*Record{},
	}
}

func newIndex() *btree.BTreeG[DocID] {
	return btree.NewG(32, func(a, b DocID) bool { return a.compare(b) < 0 })
}

func (s *state) slot(id DocID) *slot {
	if space := s.namespaces[id.Namespace]; space != nil {
		return space.slots[id.DataID]
	}
	return nil
}

func (s *state) document(id DocID) *Document {
	if found := s.slot(id); found != nil {
		return found.doc
	}
	return &Document{ID: id, Version: s.head.Floor, Deleted: true}
}

func (s *state) eachSlot(visit func(*slot)) {
	for _, space := range s.namespaces {
		for current := space.newest; current != nil; current = current.older {
			visit(current)
		}
	}
}

// put adds or replaces a document. Calls must come in order of version.
func (s *state) put(next storedDoc) {
	id := next.doc.ID
	space := s.namespaces[id.Namespace]
	if space == nil {
		space = &namespace{slots: map[string]*slot{}}
		s.namespaces[id.Namespace] = space
	}
	current := space.slots[id.DataID]
	wasLive := current != nil && !current.doc.Deleted
	if current == nil {
		current = &slot{}
		space.slots[id.DataID] = current
	} else {
		space.unlink(current)
		if !wasLive {
			s.tombstones--
			s.deleted.Delete(id)
		}
	}
	current.storedDoc, current.older, current.newer = next, space.newest, nil
	if space.newest != nil {
		space.newest.newer = current
	}
	space.newest = current

	if next.doc.Deleted {
		s.tombstones++
		s.live.Delete(id)
		s.deleted.ReplaceOrInsert(id)
	} else if !wasLive {
		s.live.ReplaceOrInsert(id)
	}
}

// forget drops a tombstone.
func (s *state) forget(id DocID) {
	space := s.namespaces[id.Namespace]
	space.unlink(space.slots[id.DataID])
	delete(space.slots, id.DataID)
	s.tombstones--
	s.deleted.Delete(id)
	if len(space.slots) == 0 {
		delete(s.namespaces, id.Namespace)
	}
}

func (n *namespace) unlink(gone *slot) {
	if gone.older != nil {
		gone.older.newer = gone.newer
	}
	if gone.newer != nil {
		gone.newer.older = gone.older
	} else {
		n.newest = gone.older
	}
}

// setRecord deletes the record if it is nil.
func (s *state) setRecord(id RecordID, record *Record) {
	if record == nil {
		delete(s.records[id.Kind], id.Name)
		return
	}
	if s.records[id.Kind] == nil {
		s.records[id.Kind] = map[string]*Record{}
	}
	s.records[id.Kind][id.Name] = record
}
