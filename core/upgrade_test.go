package core_test

import (
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/internal/storefmt"
)

func TestWhatAStoreWritesFollowsTheClusterVersion(t *testing.T) {
	t.Parallel()
	s := replica(t, leveldb.Provider, core.Limits{})
	s.populate()
	prepare := func() []byte {
		entry, _, err := s.Prepare([]core.Write{write(put(docA, "k=new"))}, time.Now())
		wantErr(t, err, nil)
		return entry
	}
	versions := func() []int {
		return []int{s.ClusterVersion(), int(prepare()[0]), int(s.firstRow(".head").Value[0]), int(s.snapshot()[len("keelson snapshot\n")])}
	}
	equal(t, versions(), []int{1, 1, 1, 1})

	before, overtaken := s.Digest(), prepare()
	wantErr(t, s.Apply(ctx, s.AppliedIndex()+1, storefmt.UpgradeEntry(2)), nil)
	equal(t, versions(), []int{2, 2, 2, 2})
	wantErr(t, s.Apply(ctx, s.AppliedIndex()+1, overtaken), core.ErrStaleEntry)
	wantErr(t, s.Apply(ctx, s.AppliedIndex()+1, storefmt.UpgradeEntry(1)), nil)
	wantErr(t, s.Apply(ctx, s.AppliedIndex()+1, storefmt.UpgradeEntry(storefmt.MaxClusterVersion+1)), core.ErrNewerFormat)
	equal(t, s.Digest(), before)

	wantErr(t, s.reopen(), nil)
	equal(t, versions(), []int{2, 2, 2, 2})
	restored := replica(t, ristretto.Provider, core.Limits{})
	wantErr(t, restored.restore(s.snapshot()), nil)
	equal(t, restored.ClusterVersion(), 2)
	restored.wantPopulated()
}
