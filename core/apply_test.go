package core_test

import (
	"slices"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/internal/storefmt"
)

func (s *store) prepare(ops ...core.Op) []byte {
	entry, _, err := s.Prepare([]core.Write{write(ops...)}, s.now)
	wantErr(s.t, err, nil)
	return entry
}

func TestAnEntryAppliesOnce(t *testing.T) {
	t.Parallel()
	s := replica(t, leveldb.Provider, core.Limits{})
	first, rival := s.prepare(put(docA, "k=1")), s.prepare(put(docA, "k=2"))
	equal(t, s.Revision(), 0)
	for _, step := range []struct {
		index uint64
		entry []byte
		want  error
	}{{2, first, nil}, {2, first, nil}, {2, rival, nil}, {3, first, core.ErrStaleEntry}, {5, rival, core.ErrStaleEntry}, {6, nil, nil}} {
		wantErr(t, s.Apply(ctx, step.index, step.entry), step.want)
		wantErr(t, s.reopen(), nil)
		equal(t, s.AppliedIndex(), step.index)
		equal(t, s.history(docA), []string{"1:k=1"})
	}
}

func TestAnEntryThatCannotBeReadChangesNothing(t *testing.T) {
	t.Parallel()
	s, ahead := replica(t, ristretto.Provider, core.Limits{}), replica(t, ristretto.Provider, core.Limits{})
	ahead.populate()
	entry := ahead.log[0]
	// An entry is a version byte and a CBOR map, whose first byte counts its fields.
	withNewField := slices.Concat([]byte{entry[0], entry[1] + 1}, entry[2:], []byte{23, 0})
	wantErr(t, s.Apply(ctx, 1, withNewField), core.ErrNewerFormat)
	wantErr(t, s.Apply(ctx, 1, append([]byte{storefmt.MaxClusterVersion + 1}, entry[1:]...)), core.ErrNewerFormat)
	wantErr(t, s.Apply(ctx, 1, append([]byte{0}, entry[1:]...)), core.ErrCorrupt)
	wantErr(t, s.Apply(ctx, 1, ahead.log[1]), core.ErrCorrupt)
	for size := 1; size < len(entry); size++ {
		wantErr(t, s.Apply(ctx, 1, entry[:size]), core.ErrCorrupt)
	}
	equal(t, s.AppliedIndex(), 0)
	s.replay(ahead.log)
	s.wantPopulated()
}

// The log's checksums guard an entry's bytes. Past them, a flipped bit must still not bring the process down.
func TestAnEntryWithAFlippedBitIsRefusedWholeOrApplied(t *testing.T) {
	t.Parallel()
	source := replica(t, ristretto.Provider, core.Limits{})
	source.populate()
	s := replica(t, ristretto.Provider, core.Limits{})
	for i := range source.log[2] {
		s.replay(source.log[:2])
		if err := s.Apply(ctx, 3, flip(source.log[2], i)); err != nil {
			equal(t, s.history(docA), []string{"1:k=1"})
		}
		if s.AppliedIndex() == 3 {
			wantErr(t, s.Reset(ctx), nil)
		}
	}
}

func flip(data []byte, at int) []byte {
	data = slices.Clone(data)
	data[at] ^= 1 << (at % 8)
	return data
}
