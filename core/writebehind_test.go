package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
)

// gatedEngine offers each batch to the test, whose answer is the write's.
type gatedEngine struct {
	core.Engine
	batches chan []core.Mutation
	answers chan error
}

func (e gatedEngine) Write(ctx context.Context, batch []core.Mutation) error {
	select {
	case e.batches <- batch:
		if err := <-e.answers; err != nil {
			return err
		}
	case err := <-e.answers: // closed, so that everything passes
		if err != nil {
			return err
		}
	}
	return e.Engine.Write(ctx, batch)
}

func trailing(t *testing.T, delay time.Duration) (*store, gatedEngine) {
	gate := gatedEngine{batches: make(chan []core.Mutation), answers: make(chan error)}
	provider := core.Provider{Name: "gated", Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		engine, err := leveldb.Open(ctx, config)
		return gatedEngine{engine, gate.batches, gate.answers}, err
	}}
	return newStore(t, provider, core.Options{Log: handDriven{owner: "node"}, WriteDelay: delay}), gate
}

func TestABurstReachesTheEngineAsOneBatch(t *testing.T) {
	t.Parallel()
	s, gate := trailing(t, time.Millisecond)
	s.do(put(docA, "k=0"))
	receive(t, gate.batches)
	for i := range 3 {
		s.do(put(docA, fmt.Sprint("k=", i+1)))
	}
	history := []string{"4:k=3", "3:k=2", "2:k=1", "1:k=0"}
	equal(t, s.history(docA), history)
	wantErr(t, s.Probe(ctx), nil)

	gate.answers <- nil
	var buckets []string
	for _, row := range receive(t, gate.batches) {
		buckets = append(buckets, row.Bucket)
	}
	equal(t, buckets, []string{".head", ".history", ".history", ".history", "app", "config_version"})
	equal(t, s.history(docA), history)
	close(gate.answers)
	wantErr(t, s.reopen(), nil)
	equal(t, s.history(docA), history)
}

func TestNothingThatReadsTheEngineWaitsOutTheDelay(t *testing.T) {
	t.Parallel()
	s, gate := trailing(t, time.Hour)
	close(gate.answers)
	s.populate()
	restored := replica(t, leveldb.Provider, core.Limits{})
	wantErr(t, restored.restore(s.snapshot()), nil)
	restored.wantPopulated()

	s.do(put(docB, "k=again"))
	wantErr(t, s.Check(ctx), nil)
	last := s.do(put(docB, "k=last"))
	wantErr(t, s.reopen(), nil)
	equal(t, s.Revision(), last)
}

func TestALateFailureIsReportedAndTheLogMendsIt(t *testing.T) {
	t.Parallel()
	s, gate := trailing(t, time.Hour)
	s.populate()
	receive(t, gate.batches)
	gate.answers <- errInjected
	close(gate.answers)
	wantErr(t, s.Check(ctx), errInjected)
	wantErr(t, s.Apply(ctx, 4, nil), errInjected)

	wantErr(t, s.Recover(ctx), nil)
	equal(t, s.AppliedIndex(), 0)
	equal(t, s.document(docA).Text, "k=2")
	s.replay(s.log)
	s.wantPopulated()
}

func TestAStuckEngineHoldsUpWritesBeforeMemoryRunsOut(t *testing.T) {
	t.Parallel()
	s, gate := trailing(t, time.Hour)
	defer close(gate.answers)
	s.do(put(docA, "k=0"))
	receive(t, gate.batches)
	ended, end := context.WithCancel(ctx)
	end()
	for i := range 10 {
		entry, _, err := s.Prepare([]core.Write{write(put(id(fmt.Sprint("app/", i, ".bin")), strings.Repeat("x", 1<<20)))}, epoch)
		wantErr(t, err, nil)
		if err := s.Apply(ended, s.AppliedIndex()+1, entry); err != nil {
			wantErr(t, err, context.Canceled)
			return
		}
	}
	t.Fatal("10 MiB are waiting for the engine, and Apply still does not")
}
