package core_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
)

var (
	ctx   = context.Background()
	epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	docA  = id("app/a.properties")
	docB  = id("app/b.properties")
)

func id(text string) core.DocID { return must(core.ParseSelector(text)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

// wantErr with a nil want asks for success.
func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func put(doc core.DocID, text string) core.Op {
	return core.Op{Kind: core.PutText, ID: doc, Text: text}
}

func remove(doc core.DocID) core.Op { return core.Op{Kind: core.DeleteDocument, ID: doc} }

func write(ops ...core.Op) core.Write { return core.Write{Ops: ops} }

// store is a manager whose engine can be made to fail, or be changed behind its back.
type store struct {
	core.ConfigStoreManager
	t        *testing.T
	provider core.Provider
	options  core.Options
	// raw is the engine that was opened last.
	raw   core.Engine
	fault atomic.Int32
	now   time.Time
	// log holds the entries that were applied through commit; the first has index 1.
	log [][]byte
}

// The faults. Each strikes one call.
const (
	failBeforeWrite = iota + 1
	failAfterWrite
	failSync
	failOpen
)

var errInjected = errors.New("injected fault")

type faultyEngine struct {
	core.Engine
	fault *atomic.Int32
}

func (e faultyEngine) Write(ctx context.Context, batch []core.Mutation) error {
	if e.fault.CompareAndSwap(failBeforeWrite, 0) {
		return errInjected
	}
	if err := e.Engine.Write(ctx, batch); !e.fault.CompareAndSwap(failAfterWrite, 0) {
		return err
	}
	return errInjected
}

func (e faultyEngine) Sync(ctx context.Context) error {
	if e.fault.CompareAndSwap(failSync, 0) {
		return errInjected
	}
	return e.Engine.Sync(ctx)
}

// handDriven is the Log of a replica whose entries the test prepares and applies.
type handDriven struct {
	core.Log
	owner string
}

func (l handDriven) NodeID() string { return l.owner }

func newStore(t *testing.T, provider core.Provider, options core.Options) *store {
	t.Helper()
	options.Dir, options.Logger = t.TempDir(), slog.New(slog.DiscardHandler)
	s := &store{t: t, provider: provider, options: options, now: epoch}
	wantErr(t, s.reopen(), nil)
	t.Cleanup(func() { wantErr(t, s.Close(), nil) })
	return s
}

func embedded(t *testing.T, limits core.Limits) *store {
	return newStore(t, leveldb.Provider, core.Options{Limits: limits})
}

func replica(t *testing.T, provider core.Provider, limits core.Limits) *store {
	return newStore(t, provider, core.Options{Limits: limits, Log: handDriven{owner: "node"}})
}

func (s *store) reopen() error {
	if s.ConfigStoreManager != nil {
		wantErr(s.t, s.Close(), nil)
	}
	opened, err := core.OpenProvider(ctx, core.Provider{Name: s.provider.Name, Open: s.openEngine}, s.options)
	if err == nil {
		s.ConfigStoreManager = opened
	}
	return err
}

func (s *store) openEngine(ctx context.Context, config core.EngineConfig) (_ core.Engine, err error) {
	if s.fault.CompareAndSwap(failOpen, 0) {
		return nil, errInjected
	}
	s.raw, err = s.provider.Open(ctx, config)
	return faultyEngine{s.raw, &s.fault}, err
}

// commit takes writes through Prepare and Apply, in as few entries as Prepare allows.
func (s *store) commit(writes ...core.Write) (all []core.Outcome) {
	s.t.Helper()
	for len(all) < len(writes) {
		entry, outcomes, err := s.Prepare(writes[len(all):], s.now)
		wantErr(s.t, err, nil)
		wantErr(s.t, s.Apply(ctx, s.AppliedIndex()+1, entry), nil)
		s.log, all = append(s.log, entry), append(all, outcomes...)
	}
	return all
}

// do commits operations that must succeed, and returns their revision.
func (s *store) do(ops ...core.Op) uint64 {
	s.t.Helper()
	outcome := s.commit(write(ops...))[0]
	wantErr(s.t, errOf(outcome), nil)
	return outcome.Revision
}

func errOf(outcome core.Outcome) error {
	if outcome.Err == nil {
		return nil
	}
	return outcome.Err
}

// replay applies the entries of a log that the store lacks.
func (s *store) replay(log [][]byte) {
	s.t.Helper()
	for index := s.AppliedIndex(); index < uint64(len(log)); index++ {
		wantErr(s.t, s.Apply(ctx, index+1, log[index]), nil)
	}
}

func (s *store) document(id core.DocID) (doc *core.Document) {
	s.Read(func(v core.State) { doc = v.Document(id) })
	return doc
}

func (s *store) floor() (floor uint64) {
	s.Read(func(v core.State) { floor = v.Floor() })
	return floor
}

// history gives each kept version as VERSION:TEXT, newest first.
func (s *store) history(id core.DocID) (versions []string) {
	s.t.Helper()
	for doc, err := range s.History(ctx, id) {
		wantErr(s.t, err, nil)
		versions = append(versions, describe(doc))
	}
	return versions
}

func describe(doc *core.Document) string {
	if doc.Deleted {
		return fmt.Sprintf("%d deleted", doc.Version)
	}
	return fmt.Sprintf("%d:%s", doc.Version, doc.Text)
}

func (s *store) snapshot() []byte {
	taken := must(s.Snapshot(ctx))
	defer taken.Close()
	var written bytes.Buffer
	equal(s.t, must(taken.WriteTo(&written)), int64(written.Len()))
	return written.Bytes()
}

func (s *store) restore(snapshot []byte) error { return s.Restore(ctx, bytes.NewReader(snapshot)) }

// firstRow reads straight from the engine.
func (s *store) firstRow(bucket string) core.Mutation {
	rows := must(s.raw.Scan(ctx, bucket, nil, nil))
	defer rows.Close()
	if !rows.Next() {
		s.t.Fatalf("the bucket %s is empty", bucket)
	}
	return core.Mutation{Bucket: bucket, Key: slices.Clone(rows.Key()), Value: slices.Clone(rows.Value())}
}

func (s *store) tamper(row core.Mutation) { wantErr(s.t, s.raw.Write(ctx, []core.Mutation{row}), nil) }

// populate puts a row in every bucket, in three entries.
func (s *store) populate() {
	s.do(put(docA, "k=1"), put(docB, "k=1"))
	s.do(remove(docB))
	s.commit(core.Write{
		Ops:     []core.Op{put(docA, "k=2")},
		Records: []core.RecordOp{{ID: core.RecordID{Kind: "user", Name: "ann"}, Value: []byte("editor")}},
		Once:    core.NewIdempotency("ann", "key", "request"),
	})
}

func (s *store) wantPopulated() {
	s.t.Helper()
	equal(s.t, s.history(docA), []string{"3:k=2", "1:k=1"})
	equal(s.t, s.history(docB), []string{"2 deleted", "1:k=1"})
	s.Read(func(v core.State) {
		equal(s.t, v.Record(core.RecordID{Kind: "user", Name: "ann"}), &core.Record{Value: []byte("editor"), Version: 3})
		equal(s.t, v.Applied(core.NewIdempotency("ann", "key", "request")), 3)
	})
}
