package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/internal/storefmt"
)

func numbered(i int) core.DocID { return id(fmt.Sprintf("app/%d.bin", i)) }

func TestOldTombstonesSinkBelowTheFloor(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{Tombstones: 2})
	for i := range 3 {
		s.do(put(numbered(i), "x"))
		s.do(remove(numbered(i)))
	}
	equal(t, []uint64{s.floor(), s.GetConfigVersion(docB)}, []uint64{0, 0})
	equal(t, s.deletedIn("app"), []string{"0.bin", "1.bin", "2.bin"})
	s.do(put(docA, ""))
	equal(t, s.deletedIn("app"), []string{"1.bin", "2.bin"})
	wantErr(t, s.reopen(), nil)
	equal(t, []uint64{s.floor(), s.GetConfigVersion(docB), s.GetConfigVersion(numbered(0))}, []uint64{2, 2, 2})
	equal(t, s.history(numbered(0)), nil)
	equal(t, s.deletedIn("app"), []string{"1.bin", "2.bin"})
	equal(t, s.history(numbered(1)), []string{"4 deleted", "3:x"})
	equal(t, s.do(put(numbered(0), "again")), 8)
}

func (s *store) deletedIn(namespace string) (dataIDs []string) {
	s.Read(func(v core.State) {
		for doc := range v.DeletedDocuments(namespace, "") {
			dataIDs = append(dataIDs, doc.ID.DataID)
		}
	})
	return dataIDs
}

// This test counts the process's allocations, so it cannot run in parallel.
func TestWritesAfterALargeClearDoNotVisitEveryTombstone(t *testing.T) {
	s := replica(t, ristretto.Provider, core.Limits{Tombstones: 10})
	var ops []core.Op
	for i := range 1000 {
		ops = append(ops, put(numbered(i), ""))
	}
	allocations := func() float64 {
		writes := []core.Write{write(put(numbered(0), ""))}
		return testing.AllocsPerRun(50, func() { _, _, _ = s.Prepare(writes, epoch) })
	}
	s.do(ops...)
	before := allocations()
	s.commit(core.Write{Clear: true})
	// Listing the tombstones grows a slice about ten times.
	if after := allocations(); after > before+5 {
		t.Fatalf("a write takes %v allocations after the Clear, and took %v before", after, before)
	}

	for _, op := range ops[:12] {
		op.ID.Namespace = "later"
		s.do(op)
		s.do(remove(op.ID))
	}
	equal(t, s.history(numbered(0)), nil)
}

func TestCapacity(t *testing.T) {
	t.Parallel()
	declare := func(s *store) {
		s.commit(core.Write{Records: []core.RecordOp{
			{ID: core.RecordID{Kind: storefmt.CapacityRecords, Name: "small"}, Value: []byte("10240")},
			{ID: core.RecordID{Kind: storefmt.CapacityRecords, Name: "large"}, Value: []byte("1000000")},
		}})
	}
	own := newStore(t, ristretto.Provider, core.Options{EngineOptions: map[string]string{"capacity": "10KiB"}})
	name, traits := own.Engine()
	equal(t, []any{name, traits}, []any{"ristretto", core.Traits{Volatile: true, Capacity: 10240}})
	another := embedded(t, core.Limits{})
	declare(another)

	text := strings.Repeat("x", 4000)
	for _, s := range []*store{own, another} {
		outcomes := s.commit(write(put(numbered(0), text)), write(put(numbered(1), text)), write(put(numbered(2), text)))
		wantErr(t, errOf(outcomes[1]), nil)
		wantErr(t, errOf(outcomes[2]), core.ErrFull)
		deleted := s.do(remove(numbered(0)))
		s.do(put(numbered(2), text))
		equal(t, s.floor(), deleted)
	}
}

func TestHistory(t *testing.T) {
	t.Parallel()
	s := newStore(t, leveldb.Provider, core.Options{Limits: core.Limits{History: 4}})
	// 北 and 南 start with the same byte, so their splice cuts a character.
	for _, text := range []string{"k=0", "k=北", "k=南", "k=南"} {
		s.commit(core.Write{Ops: []core.Op{put(docA, text)}, Author: "ann", Message: "to " + text})
	}
	s.do(remove(docA))
	equal(t, s.history(docA), []string{"5 deleted", "4:k=南", "3:k=南", "2:k=北"})
	for doc, err := range s.History(ctx, docA) {
		wantErr(t, err, nil)
		if !doc.Deleted {
			equal(t, []any{doc.Author, doc.Message, doc.Time()}, []any{"ann", "to " + doc.Text, epoch})
		}
	}

	s.options.Limits.History = 2
	wantErr(t, s.reopen(), nil)
	var walked []string
	for doc, err := range s.History(ctx, docA) {
		wantErr(t, err, nil)
		if walked = append(walked, describe(doc)); len(walked) == 1 {
			s.do(put(docA, "k=new"))
		}
	}
	equal(t, walked, []string{"5 deleted"})
	wantErr(t, s.reopen(), nil)
	equal(t, s.history(docA), []string{"6:k=new", "5 deleted"})
}
