package core_test

import (
	"context"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
)

// database keeps its data outside the engine's folder, and is unavailable while *down.
func database(t *testing.T, down *bool) core.Provider {
	elsewhere := t.TempDir()
	return core.Provider{Name: "database", Open: func(ctx context.Context, _ core.EngineConfig) (core.Engine, error) {
		if *down {
			return nil, core.Errorf(core.ErrUnavailable, "the database is down")
		}
		return leveldb.Open(ctx, core.EngineConfig{Dir: elsewhere})
	}}
}

func TestAStandInServesUntilTheEngineOpens(t *testing.T) {
	t.Parallel()
	// An engine that is ahead of what was replayed may be ahead of the log too.
	for replayed, wantIndex := range map[int]uint64{3: 3, 2: 0} {
		down := false
		s := newStore(t, database(t, &down), core.Options{Log: handDriven{owner: "node"}, StandIn: ristretto.Provider})
		s.do(put(docA, "k=1"))
		early := s.snapshot()
		s.do(put(docA, "k=2"))
		s.do(put(docB, "k=3"))
		down = true
		wantErr(t, s.reopen(), nil)
		wantErr(t, s.restore(early), nil)
		s.replay(s.log[:replayed])
		wantErr(t, s.Probe(ctx), core.ErrUnavailable)
		wantErr(t, s.Recover(ctx), core.ErrUnavailable)
		equal(t, must(s.Get(docA, "k")), "2")

		down = false
		wantErr(t, s.Recover(ctx), nil)
		equal(t, s.AppliedIndex(), wantIndex)
		s.replay(s.log)
		wantErr(t, s.Probe(ctx), nil)
		equal(t, s.history(docA), []string{"2:k=2", "1:k=1"})
	}
}

func TestAnotherNodesDataThatCannotBeSetAsideIsKept(t *testing.T) {
	t.Parallel()
	s := newStore(t, database(t, new(false)), core.Options{Log: handDriven{owner: "first"}})
	s.populate()
	s.options.Log = handDriven{owner: "second"}
	err := s.reopen()
	wantErr(t, err, core.ErrRefused)
	equal(t, strings.Contains(err.Error(), "first"), true)
	s.options.Log = handDriven{owner: "first"}
	wantErr(t, s.reopen(), nil)
	s.wantPopulated()
}
