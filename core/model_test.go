package core_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
)

var modelLimits = core.Limits{History: 4, Tombstones: 2}

// model is the store at its plainest: whole texts, and one write at a time.
type model struct {
	revision uint64
	versions map[core.DocID][]*core.Document // newest first
	records  map[string]string
}

func (m *model) current(doc core.DocID) *core.Document {
	if kept := m.versions[doc]; len(kept) > 0 {
		return kept[0]
	}
	return &core.Document{Deleted: true}
}

func (m *model) write(w core.Write) error {
	for doc := range m.versions {
		if w.Clear && !m.current(doc).Deleted {
			w.Ops = append(w.Ops, remove(doc))
		}
	}
	var next []*core.Document
	for _, op := range w.Ops {
		old, doc := m.current(op.ID), &core.Document{ID: op.ID, Text: op.Text, Version: m.revision + 1, Deleted: op.Kind == core.DeleteDocument}
		switch {
		case op.If.Match != nil && (old.Deleted || old.Version != op.If.Match[0]):
			return core.ErrVersionMismatch
		case doc.Deleted && old.Deleted:
			return core.ErrNotFound
		case op.Kind == core.SetKey:
			doc.Text = must(must(format.Parse(format.Properties, old.Text)).Set(op.Key, op.Text)).Text()
		}
		next = append(next, doc)
	}
	m.revision++
	for _, doc := range next {
		kept := append([]*core.Document{doc}, m.versions[doc.ID]...)
		m.versions[doc.ID] = kept[:min(len(kept), modelLimits.History)]
	}
	for _, op := range w.Records {
		if m.records[op.ID.Name] = fmt.Sprintf("%d:%x", m.revision, op.Value); op.Delete {
			delete(m.records, op.ID.Name)
		}
	}
	return nil
}

func (m *model) forget(floor uint64) {
	maps.DeleteFunc(m.versions, func(_ core.DocID, kept []*core.Document) bool { return kept[0].Deleted && kept[0].Version <= floor })
}

func (m *model) compare(t *testing.T, s *store, docs []core.DocID) {
	t.Helper()
	equal(t, s.Revision(), m.revision)
	var live []core.DocID
	for _, doc := range docs {
		var want []string
		for _, version := range m.versions[doc] {
			want = append(want, describe(version))
		}
		equal(t, s.history(doc), want)
		if !m.current(doc).Deleted {
			live = append(live, doc)
		}
	}
	s.Read(func(v core.State) {
		var listed []core.DocID
		for doc := range v.All(core.DocID{}) {
			listed = append(listed, doc.ID)
		}
		equal(t, listed, live)
		since := m.revision - min(m.revision, 3)
		equal(t, v.ChangedSince([]core.DocID{id("n/*"), id("n1/*")}, since), v.ChangedSince(docs, since))
		records := map[string]string{}
		for name, record := range v.Records("kind") {
			records[name] = fmt.Sprintf("%d:%x", record.Version, record.Value)
		}
		equal(t, records, m.records)
	})
}

func (m *model) randomWrite(random *rand.Rand, docs []core.DocID) (w core.Write) {
	for _, i := range random.Perm(len(docs))[:1+random.IntN(2)] {
		value := strings.Repeat([]string{"北", "南", "x"}[random.IntN(3)], random.IntN(150))
		op := []core.Op{
			put(docs[i], "k0="+value+"\nk1=end\n"), put(docs[i], ""), remove(docs[i]), remove(docs[i]),
			{Kind: core.SetKey, ID: docs[i], Key: fmt.Sprint("k", random.IntN(3)), Text: value},
		}[random.IntN(5)]
		if random.IntN(5) == 0 {
			op.If.Match = []uint64{m.current(op.ID).Version}
		}
		w.Ops = append(w.Ops, op)
	}
	switch roll := random.IntN(40); {
	case roll == 0:
		return core.Write{Clear: true}
	case roll < 10:
		w.Records = []core.RecordOp{{ID: core.RecordID{Kind: "kind", Name: fmt.Sprint("r\x00", roll%2)}, Value: [][]byte{nil, {}, {1}}[roll%3], Delete: roll > 6}}
	case roll < 20:
		w.Once = core.NewIdempotency("caller", fmt.Sprint(random.Uint64()))
	}
	return w
}

func TestRandomWritesMatchAModel(t *testing.T) {
	t.Parallel()
	var docs []core.DocID
	for i := range 8 {
		docs = append(docs, id(fmt.Sprintf("%s/%d.properties", []string{"n", "n1"}[i/4], i%4)))
	}
	seeds := uint64(3)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, seed))
			m := &model{versions: map[core.DocID][]*core.Document{}, records: map[string]string{}}
			// The follower's own limits must not matter: the leader's travel in the entry.
			stores := []*store{replica(t, leveldb.Provider, modelLimits), replica(t, ristretto.Provider, modelLimits), replica(t, leveldb.Provider, core.Limits{}),
				newStore(t, leveldb.Provider, core.Options{Log: handDriven{owner: "node"}, WriteDelay: 5 * time.Millisecond})}
			for step := range 200 {
				writes := make([]core.Write, 1+random.IntN(6))
				for i := range writes {
					writes[i] = m.randomWrite(random, docs)
				}
				entry, outcomes, err := stores[random.IntN(2)].Prepare(writes, epoch.Add(time.Duration(step)*time.Minute))
				wantErr(t, err, nil)
				for _, s := range stores {
					wantErr(t, s.Apply(ctx, uint64(2*step+1), entry), nil)
				}
				m.forget(stores[0].floor())
				for i, outcome := range outcomes {
					if wantErr(t, errOf(outcome), m.write(writes[i])); outcome.Err == nil {
						equal(t, outcome.Revision, m.revision)
					}
				}
				switch roll := random.IntN(30); roll {
				case 0:
					wantErr(t, stores[0].reopen(), nil)
					wantErr(t, stores[3].reopen(), nil)
				case 1, 2:
					wantErr(t, stores[roll-1].restore(stores[2-roll].snapshot()), nil)
				}
				for _, s := range stores {
					m.compare(t, s, docs)
				}
			}
			if stores[0].floor() == 0 {
				t.Fatal("the sequence never raised the floor")
			}
		})
	}
}
