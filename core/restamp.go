package core

import (
	"math"
	"slices"
	"time"
)

// BumpRevisionEntry returns the log entry that begins a cluster's life after a restore or a recovery.
// Clients may hold versions that this state never reached. So the revision jumps to the clock's
// microseconds, every document gets a new version there, and every older watch gets the full state.
func BumpRevisionEntry(now time.Time, message string) []byte {
	return encodeVersioned(FirstClusterVersion, &entry{UnixMilli: now.UnixMilli(), Restamp: message})
}

// expandRestamp turns the entry into the one commit that it stands for in this state.
func (t *transition) expandRestamp(e *entry) {
	t.head.Revision = max(t.head.Revision, uint64(time.UnixMilli(e.UnixMilli).UnixMicro())-1)
	t.head.Floor = t.head.Revision

	all := commit{Author: "keelson", Message: e.Restamp}
	var docs []*Document
	t.state.eachSlot(func(s *slot) { docs = append(docs, s.doc) })
	slices.SortFunc(docs, byVersion)
	for _, doc := range docs {
		all.Edits = append(all.Edits, edit{Namespace: doc.ID.Namespace, DataID: doc.ID.DataID, Format: doc.Format, Deleted: doc.Deleted})
	}
	// The nodes that declared capacities are gone.
	for node := range t.state.records[CapacityRecords] {
		all.Records = append(all.Records, recordEdit{Kind: CapacityRecords, Name: node, Deleted: true})
	}
	// No history is dropped to make room.
	e.Commits, e.History = []commit{all}, math.MaxInt32
}
