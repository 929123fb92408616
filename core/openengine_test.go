package core_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/internal/storefmt"
)

// slowEngine can keep one read waiting until its context ends. The read then
// claims that there are no rows, which is the worst that an engine could say.
type slowEngine struct {
	core.Engine
	*slowness
}

type slowness struct {
	armed   atomic.Bool
	waiting chan struct{}
}

func (s *slowness) strikes(ctx context.Context) bool {
	if !s.armed.CompareAndSwap(true, false) {
		return false
	}
	s.waiting <- struct{}{}
	<-ctx.Done()
	return true
}

func (e slowEngine) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	if e.strikes(ctx) {
		return nil, core.ErrNotFound
	}
	return e.Engine.Get(ctx, bucket, key)
}

func (e slowEngine) Scan(ctx context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	if e.strikes(ctx) {
		return nil, ctx.Err()
	}
	rows, err := e.Engine.Scan(ctx, bucket, from, to)
	return slowIterator{rows, func() bool { return e.strikes(ctx) }}, err
}

type slowIterator struct {
	core.Iterator
	strikes func() bool
}

func (i slowIterator) Next() bool { return !i.strikes() && i.Iterator.Next() }

func slowStore(t *testing.T) (*store, *slowness) {
	slow := &slowness{waiting: make(chan struct{})}
	s := replica(t, core.Provider{Name: "slow", Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		engine, err := leveldb.Open(ctx, config)
		return slowEngine{engine, slow}, err
	}}, core.Limits{})
	s.populate()
	return s, slow
}

func inBackground(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}

func walkHistory(ctx context.Context, s *store) error {
	for _, err := range s.History(ctx, docA) {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestACallerWhoLeavesDoesNotFailTheEngine(t *testing.T) {
	t.Parallel()
	// Each read calls arm just before the step that it is to be left in.
	for name, read := range map[string]func(ctx context.Context, s *store, arm func()) error{
		"taking a snapshot": func(ctx context.Context, s *store, arm func()) error { arm(); return failure(s.Snapshot(ctx)) },
		"history":           func(ctx context.Context, s *store, arm func()) error { arm(); return walkHistory(ctx, s) },
		"a probe":           func(ctx context.Context, s *store, arm func()) error { arm(); return s.Probe(ctx) },
		"a check":           func(ctx context.Context, s *store, arm func()) error { arm(); return s.Check(ctx) },
		"writing a snapshot": func(ctx context.Context, s *store, arm func()) error {
			taken := must(s.Snapshot(ctx))
			defer taken.Close()
			arm()
			return failure(taken.WriteTo(io.Discard))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, slow := slowStore(t)
			caller, leave := context.WithCancel(ctx)
			done := inBackground(func() error { return read(caller, s, func() { slow.armed.Store(true) }) })
			receive(t, slow.waiting)
			leave()
			if receive(t, done) == nil {
				t.Fatal("a read that was cut off succeeded")
			}
			wantErr(t, s.Probe(ctx), nil)
			s.wantPopulated()
		})
	}
}

func TestAWritersErrorDoesNotFailTheEngine(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	s.populate()
	taken := must(s.Snapshot(ctx))
	defer taken.Close()
	reader, writer := io.Pipe()
	done := inBackground(func() error { return failure(taken.WriteTo(writer)) })
	equal(t, storefmt.IsSnapshot(reader), true)
	reader.CloseWithError(core.ErrCorrupt)
	wantErr(t, receive(t, done), core.ErrCorrupt)
	wantErr(t, s.Probe(ctx), nil)
}

// replacements end the engine that a store has open.
var replacements = map[string]func(s *store, snapshot []byte) error{
	"Restore": (*store).restore,
	"Recover": func(s *store, _ []byte) error { return s.Recover(ctx) },
	"Close":   func(s *store, _ []byte) error { return s.Close() },
}

func TestAReadInTheEngineDoesNotHoldUpItsReplacement(t *testing.T) {
	t.Parallel()
	for name, replace := range replacements {
		t.Run(name, func(t *testing.T) {
			s, slow := slowStore(t)
			snapshot := s.snapshot()
			slow.armed.Store(true)
			done := inBackground(func() error { return walkHistory(t.Context(), s) })
			receive(t, slow.waiting)
			wantErr(t, receive(t, inBackground(func() error { return replace(s, snapshot) })), nil)
			wantErr(t, receive(t, done), core.ErrUnavailable)
		})
	}
}

func TestAStalledBackupHoldsNothingUp(t *testing.T) {
	t.Parallel()
	for _, provider := range []core.Provider{leveldb.Provider, ristretto.Provider} {
		for name, replace := range replacements {
			t.Run(provider.Name+"/"+name, func(t *testing.T) {
				s := replica(t, provider, core.Limits{})
				// The history is more than the compressor holds back, so the backup stalls among the engine's rows.
				for range 4 {
					text := make([]byte, 256<<10)
					for i := range text {
						text[i] = byte('a' + rand.IntN(26))
					}
					s.do(put(docA, "k="+string(text)))
				}
				snapshot, taken := s.snapshot(), must(s.Snapshot(ctx))
				reader, writer := io.Pipe()
				defer reader.Close()
				done := inBackground(func() error {
					defer writer.Close()
					defer taken.Close()
					return failure(taken.WriteTo(writer))
				})
				var received bytes.Buffer
				must(io.CopyN(&received, reader, 100))

				s.do(put(docB, "k=1"))
				wantErr(t, receive(t, inBackground(func() error { return replace(s, snapshot) })), nil)

				must(received.ReadFrom(reader))
				wantErr(t, receive(t, done), core.ErrUnavailable)
				wantErr(t, failure(storefmt.InspectSnapshot(&received)), core.ErrCorrupt)
			})
		}
	}
}
