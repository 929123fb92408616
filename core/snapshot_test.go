package core_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/internal/storefmt"
)

func TestASnapshotStaysFixedWhileApplyGoesOn(t *testing.T) {
	t.Parallel()
	for _, provider := range []core.Provider{leveldb.Provider, ristretto.Provider} {
		s := replica(t, provider, core.Limits{History: 2})
		s.populate()
		taken := must(s.Snapshot(ctx))
		s.commit(core.Write{Clear: true})
		var written bytes.Buffer
		var writing sync.WaitGroup
		writing.Go(func() { must(taken.WriteTo(&written)) })
		for i := range 50 {
			s.do(put(docA, fmt.Sprint("k=", i)))
		}
		writing.Wait()
		taken.Close()

		restored := replica(t, leveldb.Provider, core.Limits{})
		wantErr(t, restored.restore(written.Bytes()), nil)
		wantErr(t, restored.reopen(), nil)
		restored.wantPopulated()
		restored.replay(s.log)
		equal(t, restored.history(docA), s.history(docA))
	}
}

func TestADamagedSnapshotIsNeverServed(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	source := replica(t, ristretto.Provider, core.Limits{})
	source.populate()
	good := source.snapshot()
	s := replica(t, ristretto.Provider, core.Limits{})
	s.replay(source.log[:1])
	newer := slices.Clone(good)
	newer[len("keelson snapshot\n")] = storefmt.MaxClusterVersion + 1
	wantErr(t, s.restore(newer), core.ErrNewerFormat)
	wantErr(t, s.restore(append(slices.Clone(good), 0)), core.ErrCorrupt)
	for size := range good {
		wantErr(t, s.restore(good[:size]), core.ErrCorrupt)
	}
	equal(t, describe(s.document(docA)), "1:k=1")

	for i := range good {
		// A few bits, such as those of the window size, do not bear on the contents.
		if err := s.restore(flip(good, i)); err == nil {
			s.wantPopulated()
		} else if code := core.AsError(err).Code; code != core.ErrCorrupt && code != core.ErrNewerFormat {
			t.Fatalf("byte %d: %v", i, err)
		}
	}
	wantErr(t, s.restore(good), nil)
	s.wantPopulated()
}

func TestAHalfRestoredEngineIsNotTrusted(t *testing.T) {
	t.Parallel()
	source := replica(t, ristretto.Provider, core.Limits{})
	for i := range 3 {
		source.do(put(numbered(i), strings.Repeat("x", 1<<20)))
	}
	s := replica(t, leveldb.Provider, core.Limits{})
	s.fault.Store(failAfterWrite)
	wantErr(t, s.restore(source.snapshot()), errInjected)
	wantErr(t, s.reopen(), nil)
	equal(t, s.AppliedIndex(), 0)
	wantErr(t, s.restore(source.snapshot()), nil)
	equal(t, s.document(numbered(2)), source.document(numbered(2)))
}

func TestAnEmbeddedStoreRestoresOnlyWhileEmpty(t *testing.T) {
	t.Parallel()
	source, s := embedded(t, core.Limits{}), embedded(t, core.Limits{})
	empty := source.snapshot()
	source.populate()
	wantErr(t, s.restore(source.snapshot()), nil)
	wantErr(t, s.restore(empty), core.ErrInvalid)
	s.wantPopulated()
	equal(t, must(s.Put(ctx, docB, "k", "v")), 4)
}

func TestClosingDoesNotWaitForAnOpenSnapshot(t *testing.T) {
	t.Parallel()
	s := replica(t, leveldb.Provider, core.Limits{})
	s.populate()
	taken := must(s.Snapshot(ctx))
	defer taken.Close()
	wantErr(t, s.Close(), nil)
	wantErr(t, failure(taken.WriteTo(io.Discard)), core.ErrUnavailable)
}
