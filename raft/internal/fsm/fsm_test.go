package fsm

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// replica records the entries that it is given. It rejects the entry "stale", and fails while it is broken.
type replica struct {
	core.Replica
	index   uint64
	entries []string
	broken  bool
}

func (r *replica) AppliedIndex() uint64          { return r.index }
func (r *replica) Digest() core.Digest           { return core.Digest{Revision: r.index} }
func (r *replica) Recover(context.Context) error { return nil }

func (r *replica) Apply(_ context.Context, index uint64, entry []byte) error {
	if r.broken {
		return errors.New("broken")
	}
	r.index = index
	if string(entry) == "stale" {
		return core.ErrStaleEntry
	}
	r.entries = append(r.entries, string(entry))
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns an FSM over a log of four entries, of which the last says that the first is committed.
func start(t *testing.T) (*FSM, *replica, []*hashiraft.Log) {
	t.Helper()
	disk, err := logstore.Open(logstore.Config{Dir: t.TempDir(), SegmentSize: 4096})
	check(t, err)
	t.Cleanup(func() { check(t, disk.Close()) })
	var log []*hashiraft.Log
	for i, text := range []string{"a", "stale", "b", "c"} {
		log = append(log, &hashiraft.Log{Index: uint64(i + 1), Term: 1, Data: Encode([]byte(text), Uncompressed, 1)})
	}
	check(t, disk.StoreLogs(log))
	f, store := New(Config{Disk: disk, Logger: slog.New(slog.DiscardHandler)}), &replica{}
	check(t, f.Attach(t.Context(), store, 4, nil))
	check(t, f.Resume())
	store.want(t, "a")
	return f, store, log
}

func (r *replica) want(t *testing.T, entries ...string) {
	t.Helper()
	if !slices.Equal(r.entries, entries) {
		t.Fatalf("applied %q; want %q", r.entries, entries)
	}
}

func TestACommitNoticeAppliesEntriesOnceAndKeepsTheirOutcomes(t *testing.T) {
	t.Parallel()
	f, store, log := start(t)
	go f.ApplyCommitNotices(t.Context())
	advanced := f.NextAdvance(3)
	f.LearnCommit(logstore.Point{Index: 3, Term: 1})
	<-advanced
	for i, want := range []Outcome{Accepted, Stale, Accepted} {
		if got := f.Apply(log[i]).(Result).Outcome; got != want {
			t.Errorf("entry %d has the outcome %d; want %d", i+1, got, want)
		}
	}
	store.want(t, "a", "b")
}

func TestAFailurePausesTheFSMAndSkipsNoEntry(t *testing.T) {
	t.Parallel()
	f, store, log := start(t)
	store.broken = true
	f.Apply(log[1])
	store.broken = false
	outcome := f.Apply(log[3]).(Result).Outcome
	if _, err := f.Snapshot(); outcome != Unknown || !errors.Is(err, ErrRecovering) {
		t.Fatalf("while paused, an entry has the outcome %d, and a snapshot gives %v", outcome, err)
	}
	store.want(t, "a")
	check(t, f.reopenStore())
	check(t, f.Failure())
	store.want(t, "a", "b", "c")
}

func TestAnEnvelopeThatCannotBeReadIsRefused(t *testing.T) {
	t.Parallel()
	for stored, compression := range map[byte]Compression{1: Gzip, 2: Zstd} {
		whole := Encode([]byte("an entry"), compression, 7)
		if entry, committed, err := Decode(whole); string(entry) != "an entry" || committed != 7 || whole[1] != stored {
			t.Errorf("%x decodes to %q, %d, %v", whole, entry, committed, err)
		}
		for _, size := range []int{0, envelopeHeader - 1, envelopeHeader + 1, len(whole) - 1} {
			if _, _, err := Decode(whole[:size]); err == nil {
				t.Errorf("compression %d: the first %d bytes passed", compression, size)
			}
		}
		for at := range 2 {
			newer := Encode(nil, compression, 7)
			newer[at] += byte(Zstd) + 1
			if _, _, err := Decode(newer); !errors.Is(err, core.ErrNewerFormat) {
				t.Errorf("a newer byte %d gives %v", at, err)
			}
		}
	}
}
