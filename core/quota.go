package core

import (
	"slices"
	"strconv"

	"github.com/keelson-config/keelson/internal/storefmt"
)

// quota keeps the store within the capacity of the smallest replica, and decides which tombstones to forget.
type quota struct {
	state    *state
	capacity int64 // 0: no limit
	used     int64
	// tombstones are those not yet chosen to be forgotten, oldest first. The list is nil until it is needed.
	tombstones []*slot
}

// newQuota takes the smallest of this engine's capacity and those that the replicas have declared.
func newQuota(s *state, capacity int64) quota {
	found := quota{state: s, capacity: capacity, used: s.head.Checksum.Bytes}
	for _, record := range s.records[storefmt.CapacityRecords] {
		declared, _ := strconv.ParseInt(string(record.Value), 10, 64)
		if declared > 0 && (found.capacity == 0 || declared < found.capacity) {
			found.capacity = declared
		}
	}
	return found
}

// rowOverhead is an upper bound on what one change adds beside its text, author and message.
func rowOverhead(id DocID) int { return 3*(len(id.Namespace)+len(id.DataID)) + 160 }

// trim returns the floor that forgets all but the newest keep tombstones, or 0 if there are few enough. It
// waits until there are a tenth too many, because finding them takes a pass over all documents.
func (q *quota) trim(keep int) (floor uint64) {
	if q.state.tombstones <= max(keep, q.state.untrimmable)+keep/10 {
		return 0
	}
	q.findTombstones()
	oldestKept := q.tombstones[len(q.tombstones)-keep].doc.Version
	for q.tombstones[0].doc.Version < oldestKept {
		floor = q.tombstones[0].doc.Version
		q.used -= q.tombstones[0].bytes()
		q.tombstones = q.tombstones[1:]
	}
	q.state.untrimmable = 0
	if floor == 0 {
		q.state.untrimmable = q.state.tombstones
	}
	return floor
}

// take reserves size bytes. If they fit only once the oldest tombstones are forgotten, it returns the floor that
// forgets them. A write that adds no content always fits, so that a full store can be emptied and administered.
func (q *quota) take(size int64, adds bool) (floor uint64, err error) {
	used, forgotten := q.used+size, 0
	for adds && q.capacity > 0 && used > q.capacity {
		q.findTombstones()
		if forgotten == len(q.tombstones) {
			return 0, Errorf(ErrFull, "the store holds %d bytes and this write needs %d more, "+
				"but an engine in the cluster has a capacity of %d; "+
				"delete documents, or raise that node's config.raft.db.options.capacity", q.used, size, q.capacity)
		}
		floor = q.tombstones[forgotten].doc.Version
		used -= q.tombstones[forgotten].bytes()
		forgotten++
	}
	q.used, q.tombstones = used, q.tombstones[forgotten:]
	return floor, nil
}

func (q *quota) findTombstones() {
	if q.tombstones != nil || q.state.tombstones == 0 {
		return
	}
	q.state.eachSlot(func(s *slot) {
		if s.doc.Deleted {
			q.tombstones = append(q.tombstones, s)
		}
	})
	slices.SortFunc(q.tombstones, func(a, b *slot) int { return byVersion(a.doc, b.doc) })
}
