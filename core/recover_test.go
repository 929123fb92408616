package core_test

import (
	"io"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/internal/storefmt"
)

func TestAFailedWriteStopsAReplicaUntilItRecovers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault int32
		index uint64
	}{"lost": {failBeforeWrite, 3}, "landed": {failAfterWrite, 4}} {
		t.Run(name, func(t *testing.T) {
			s := replica(t, leveldb.Provider, core.Limits{})
			s.populate()
			events, _ := s.listen(docA)
			entry := s.prepare(put(docA, "k=3"))
			s.fault.Store(c.fault)
			wantErr(t, s.Apply(ctx, 4, entry), errInjected)
			wantErr(t, s.Apply(ctx, 5, nil), errInjected)
			wantErr(t, s.Probe(ctx), errInjected)
			wantErr(t, failure(s.Snapshot(ctx)), core.ErrUnavailable)
			s.fault.Store(failOpen)
			wantErr(t, s.Recover(ctx), errInjected)
			equal(t, must(s.Get(docA, "k")), "2")

			wantErr(t, s.Recover(ctx), nil)
			equal(t, s.AppliedIndex(), c.index)
			wantErr(t, s.Apply(ctx, 4, entry), nil)
			equal(t, s.history(docA), []string{"4:k=3", "3:k=2", "1:k=1"})
			equal(t, describe(receive(t, events).New), "4:k=3")
		})
	}
}

func TestAnEmbeddedWriteThatFailsHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	for _, fault := range []int32{failBeforeWrite, failAfterWrite, failSync} {
		s := embedded(t, core.Limits{})
		keyed := core.Write{Ops: []core.Op{put(docA, "k=1")}, Once: core.NewIdempotency("ann", "key")}
		s.fault.Store(fault)
		wantErr(t, failure(s.Commit(ctx, keyed)), core.ErrOutcomeUnknown)
		equal(t, must(s.Commit(ctx, keyed)).Revision, 1)
		equal(t, s.history(docA), []string{"1:k=1"})
	}
}

func TestDamagedRowsAreFoundAtLoad(t *testing.T) {
	t.Parallel()
	damages := map[string]func(*core.Mutation){
		"lost":    func(row *core.Mutation) { row.Delete, row.Value = true, nil },
		"changed": func(row *core.Mutation) { row.Value[len(row.Value)-1] ^= 1 },
		"cut":     func(row *core.Mutation) { row.Value = row.Value[:1] },
		"stray":   func(row *core.Mutation) { row.Key = append(row.Key, '2') },
	}
	for _, bucket := range []string{"app", "config_version", ".history", ".records", ".receipts", ".head"} {
		for name, damage := range damages {
			if bucket == ".head" && name == "stray" {
				continue // only one key of it is ever read
			}
			t.Run(bucket+" "+name, func(t *testing.T) {
				only, copied := embedded(t, core.Limits{}), replica(t, leveldb.Provider, core.Limits{})
				for _, s := range []*store{only, copied} {
					s.populate()
					row := s.firstRow(bucket)
					damage(&row)
					s.tamper(row)
				}
				wantErr(t, only.reopen(), core.ErrCorrupt)
				wantErr(t, only.reopen(), core.ErrCorrupt) // so the only copy was not erased
				wantErr(t, copied.reopen(), nil)
				equal(t, copied.AppliedIndex(), 0)
				copied.replay(copied.log)
				copied.wantPopulated()
			})
		}
	}
}

// A head with another revision or index would make the replica skip entries.
func TestEveryByteOfTheHeadIsChecked(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	s := replica(t, leveldb.Provider, core.Limits{})
	s.populate()
	for i := 1; i < len(s.firstRow(".head").Value); i++ {
		row := s.firstRow(".head")
		row.Value[i] ^= 1
		s.tamper(row)
		wantErr(t, s.Recover(ctx), nil)
		equal(t, s.AppliedIndex(), 0)
		s.replay(s.log)
	}
}

func TestDamageFoundWhileRunningGetsTheEngineRebuilt(t *testing.T) {
	t.Parallel()
	for name, notice := range map[string]func(*store) error{
		"history": func(s *store) (last error) {
			for _, last = range s.History(ctx, docA) {
			}
			return last
		},
		"snapshot": func(s *store) error {
			taken := must(s.Snapshot(ctx))
			defer taken.Close()
			return failure(taken.WriteTo(io.Discard))
		},
	} {
		for _, lost := range []bool{true, false} {
			s := replica(t, leveldb.Provider, core.Limits{})
			s.populate()
			s.tamper(core.Mutation{Bucket: ".history", Key: s.firstRow(".history").Key, Delete: lost})
			if notice(s) == nil {
				t.Fatalf("the %s hid a damaged row (lost: %v)", name, lost)
			}
			wantErr(t, s.Probe(ctx), core.ErrCorrupt)
			wantErr(t, s.Recover(ctx), nil)
			s.replay(s.log)
			s.wantPopulated()
		}
	}
}

func TestProbeFindsAnEngineThatWentBack(t *testing.T) {
	t.Parallel()
	s := replica(t, leveldb.Provider, core.Limits{})
	s.populate()
	old := s.firstRow(".head")
	s.do(put(docA, ""))
	wantErr(t, s.Probe(ctx), nil)
	s.tamper(old)
	if s.Probe(ctx) == nil {
		t.Fatal("the probe passed")
	}
}

func TestAnEngineOfAnotherOwnerOrRelease(t *testing.T) {
	t.Parallel()
	node, other := handDriven{owner: "node"}, handDriven{owner: "other"}
	for name, c := range map[string]struct {
		writer, reader core.Log
		want           error
	}{
		"another node's is rebuilt": {node, other, nil},
		"an embedded one is kept":   {nil, node, core.ErrInvalid},
		"a node's is not embedded":  {node, nil, core.ErrInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t, leveldb.Provider, core.Options{Log: c.writer})
			s.populate()
			s.options.Log = c.reader
			if wantErr(t, s.reopen(), c.want); c.want == nil {
				equal(t, s.Revision(), 0)
				return
			}
			s.options.Log = c.writer
			wantErr(t, s.reopen(), nil)
			s.wantPopulated()
		})
	}
	s := replica(t, leveldb.Provider, core.Limits{})
	s.populate()
	row := s.firstRow(".head")
	row.Value[0] = storefmt.MaxClusterVersion + 1
	s.tamper(row)
	wantErr(t, s.reopen(), core.ErrNewerFormat)
}

func TestReadsNeverGoBackDuringARebuild(t *testing.T) {
	t.Parallel()
	s := replica(t, ristretto.Provider, core.Limits{})
	s.do(put(numbered(0), ""))
	early := s.snapshot()
	s.do(put(docA, "k=1"))
	s.do(put(docA, "k=2"))
	subscription := s.Subscribe([]core.DocID{id("app/*")})
	for _, step := range []func(){
		func() { wantErr(t, s.Recover(ctx), nil) },
		func() { wantErr(t, s.restore(early), nil) },
		func() { s.replay(s.log[:2]) },
	} {
		step()
		equal(t, describe(s.document(docA)), "3:k=2")
		_, _, err := s.Prepare([]core.Write{{Clear: true}}, epoch)
		wantErr(t, err, core.ErrUnavailable)
		for _, err = range s.History(ctx, docA) {
		}
		wantErr(t, err, core.ErrUnavailable)
	}
	s.replay(s.log)
	equal(t, len(subscription.C), 0)
	s.do(put(docA, "k=3"))
	equal(t, len(subscription.C), 1)
	equal(t, s.history(docA), []string{"4:k=3", "3:k=2", "2:k=1"})
}
