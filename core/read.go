package core

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/google/btree"
)

// State gives read access to all documents and records at one revision. It is valid only during the call to Read
// that gave it; the documents and records that it returns stay valid.
type State struct{ state *state }

// Revision is the revision of this state.
func (v State) Revision() uint64 { return v.state.head.Revision }

// DocumentCount leaves out deleted documents.
func (v State) DocumentCount() int { return v.state.live.Len() }

// Floor is the revision at or below which deletions have been forgotten.
func (v State) Floor() uint64 { return v.state.head.Floor }

// Document never returns nil: an absent document is a tombstone at the floor.
func (v State) Document(id DocID) *Document { return v.state.document(id) }

// First tries the dataId with each suffix in turn, and returns the first document that exists, or nil. It also returns
// the last version at which that answer changed. A deletion counts, because it uncovers the next suffix.
func (v State) First(id DocID, suffixes []string) (doc *Document, version uint64) {
	space := v.state.namespaces[id.Namespace]
	if space == nil {
		return nil, v.Floor()
	}
	name := append(make([]byte, 0, 64), id.DataID...)
	for _, suffix := range suffixes {
		switch found := space.slots[string(append(name, suffix...))]; {
		case found == nil:
			version = max(version, v.Floor())
		case found.doc.Deleted:
			version = max(version, found.doc.Version)
		default:
			return found.doc, max(version, found.doc.Version)
		}
	}
	return nil, version
}

// VersionAt returns the version that a document had at a revision, or 0 if that is not known.
func (v State) VersionAt(id DocID, revision uint64) uint64 {
	found := v.state.slot(id)
	if found == nil {
		return 0
	}
	if found.doc.Version <= revision {
		return found.doc.Version
	}
	for _, row := range slices.Backward(found.past) {
		if row.version <= revision {
			return row.version
		}
	}
	return 0
}

// Record returns nil if there is none.
func (v State) Record(id RecordID) *Record { return v.state.records[id.Kind][id.Name] }

// Records yields those of one kind by name, in no order.
func (v State) Records(kind string) iter.Seq2[string, *Record] {
	return maps.All(v.state.records[kind])
}

// RecordCount is how many there are of one kind.
func (v State) RecordCount(kind string) int { return len(v.state.records[kind]) }

// Applied returns the revision of the recent write that carried this key and request, or 0.
func (v State) Applied(once *Idempotency) uint64 {
	if once != nil {
		if found := v.state.receipts.byKey[once.Key]; found != nil && found.Once == *once {
			return found.Revision
		}
	}
	return 0
}

// Namespaces yields, in byte order, those after the given name that hold a document.
func (v State) Namespaces(after string) iter.Seq[string] { return namespacesIn(v.state.live, after) }

// DeletedNamespaces is Namespaces for those that hold a tombstone.
func (v State) DeletedNamespaces(after string) iter.Seq[string] {
	return namespacesIn(v.state.deleted, after)
}

func namespacesIn(index *btree.BTreeG[DocID], after string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for found := true; found; {
			found = false
			index.AscendGreaterOrEqual(DocID{Namespace: after + "\x00"}, func(id DocID) bool {
				after, found = id.Namespace, yield(id.Namespace)
				return false
			})
		}
	}
}

// All yields the documents after the given one, by namespace and then dataId.
func (v State) All(after DocID) iter.Seq[*Document] { return v.ascend(v.state.live, after) }

func (v State) ascend(index *btree.BTreeG[DocID], after DocID) iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		index.AscendGreaterOrEqual(DocID{after.Namespace, after.DataID + "\x00"}, func(id DocID) bool {
			return yield(v.state.document(id))
		})
	}
}

// Documents yields, in byte order, a namespace's documents after the given dataId.
func (v State) Documents(namespace, after string) iter.Seq[*Document] {
	return v.within(v.state.live, namespace, after)
}

// DeletedDocuments is Documents for the tombstones that are not yet forgotten.
func (v State) DeletedDocuments(namespace, after string) iter.Seq[*Document] {
	return v.within(v.state.deleted, namespace, after)
}

func (v State) within(index *btree.BTreeG[DocID], namespace, after string) iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		for doc := range v.ascend(index, DocID{namespace, after}) {
			if doc.ID.Namespace != namespace || !yield(doc) {
				return
			}
		}
	}
}

// ChangedSince returns the selected documents and tombstones whose versions are
// above a revision, each once, by version and then by name.
func (v State) ChangedSince(selectors []DocID, revision uint64) []*Document {
	var changed []*Document
	for _, selector := range selectors {
		space := v.state.namespaces[selector.Namespace]
		if space == nil {
			continue
		}
		if selector.DataID != AnyDataID {
			if one := space.slots[selector.DataID]; one != nil && one.doc.Version > revision {
				changed = append(changed, one.doc)
			}
			continue
		}
		for next := space.newest; next != nil && next.doc.Version > revision; next = next.older {
			changed = append(changed, next.doc)
		}
	}
	slices.SortFunc(changed, byVersion)
	return slices.Compact(changed)
}

func byVersion(a, b *Document) int {
	if a.Version != b.Version {
		return cmp.Compare(a.Version, b.Version)
	}
	return a.ID.compare(b.ID)
}

func (m *manager) Read(read func(State)) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	read(State{m.served})
}

func (m *manager) document(id DocID) (doc *Document) {
	m.Read(func(v State) { doc = v.Document(id) })
	return doc
}

func (m *manager) Revision() (revision uint64) {
	m.Read(func(v State) { revision = v.Revision() })
	return revision
}

func (m *manager) GetConfigVersion(id DocID) uint64 { return m.document(id).Version }

func (m *manager) GetAllNamespaces() (names []string) {
	m.Read(func(v State) { names = slices.Collect(v.Namespaces("")) })
	return names
}

func (m *manager) GetAllDataIDs(namespace string) (dataIDs []string) {
	m.Read(func(v State) {
		for doc := range v.Documents(namespace, "") {
			dataIDs = append(dataIDs, doc.ID.DataID)
		}
	})
	return dataIDs
}

func (m *manager) ClusterVersion() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return int(m.served.head.Version)
}
