package core

import (
	"slices"
	"strconv"
)

// room decides whether a write fits the smallest replica's capacity,
// and which tombstones to forget.
type room struct {
	state    *state
	capacity int64 // 0: no limit
	used     int64
	// tombstones not yet given up, oldest first; nil until needed.
	tombstones []*slot
}

func (m *manager) room() room {
	found := room{state: m.working, capacity: m.engine.traits.Capacity, used: m.working.head.Tally.Bytes}
	for _, record := range m.working.records[CapacityRecords] {
		declared, _ := strconv.ParseInt(string(record.Value), 10, 64)
		if declared > 0 && (found.capacity == 0 || declared < found.capacity) {
			found.capacity = declared
		}
	}
	return found
}

// rowOverhead is an upper bound on what one change adds beside its text, author and message.
func rowOverhead(id DocID) int { return 3*(len(id.Namespace)+len(id.DataID)) + 160 }

// trim returns the floor that keeps the newest tombstones, or 0 if there are few enough.
// It waits for a tenth more than that, because finding them takes a pass over all documents.
func (r *room) trim(keep int) (floor uint64) {
	if r.state.tombstones <= max(keep, r.state.inseparable)+keep/10 {
		return 0
	}
	r.findTombstones()
	oldestKept := r.tombstones[len(r.tombstones)-keep].doc.Version
	for r.tombstones[0].doc.Version < oldestKept {
		floor = r.tombstones[0].doc.Version
		r.used -= r.tombstones[0].bytes()
		r.tombstones = r.tombstones[1:]
	}
	r.state.inseparable = 0
	if floor == 0 {
		r.state.inseparable = r.state.tombstones
	}
	return floor
}

// take claims size bytes. If they are there only once the oldest deleted documents are
// forgotten, it returns the floor that does so. A write that adds no document always
// fits, so that a full store can be emptied and administered.
func (r *room) take(size int64, adds bool) (floor uint64, err error) {
	used, forgotten := r.used+size, 0
	for adds && r.capacity > 0 && used > r.capacity {
		r.findTombstones()
		if forgotten == len(r.tombstones) {
			return 0, Errorf(ErrFull, "the store holds %d bytes and this write needs %d more, but an engine in the cluster has a capacity of %d; "+
				"delete documents, or raise that node's config.raft.db.options.capacity", r.used, size, r.capacity)
		}
		floor = r.tombstones[forgotten].doc.Version
		used -= r.tombstones[forgotten].bytes()
		forgotten++
	}
	r.used, r.tombstones = used, r.tombstones[forgotten:]
	return floor, nil
}

func (r *room) findTombstones() {
	if r.tombstones != nil || r.state.tombstones == 0 {
		return
	}
	r.state.eachSlot(func(s *slot) {
		if s.doc.Deleted {
			r.tombstones = append(r.tombstones, s)
		}
	})
	slices.SortFunc(r.tombstones, func(a, b *slot) int { return byVersion(a.doc, b.doc) })
}
