package ristretto

import (
	"bytes"
	"math"

	"github.com/dgraph-io/ristretto/v2"

	"github.com/keelson-config/keelson/core"
)

// values keeps immutable values in the cache, each under a number of its own.
type values struct {
	cache  *ristretto.Cache[uint64, []byte]
	lastID uint64
}

func newValues() (*values, error) {
	cache, err := ristretto.NewCache(&ristretto.Config[uint64, []byte]{
		// Each value costs 1, so the cache never evicts and has no use for frequencies.
		MaxCost:            math.MaxInt64 / 2,
		IgnoreInternalCost: true,
		NumCounters:        64,
		BufferItems:        64,
	})
	return &values{cache: cache}, err
}

// store keeps a copy of each value that the batch sets, or of none. It returns
// the first one's number; the others follow in order.
func (v *values) store(batch []core.Mutation) (first uint64, err error) {
	first = v.lastID + 1
	for _, mutation := range batch {
		if mutation.Delete {
			continue
		}
		v.lastID++
		value := bytes.Clone(mutation.Value)
		for !v.cache.Set(v.lastID, value, 1) {
			v.cache.Wait() // The cache's queue was full.
		}
	}
	v.cache.Wait()

	for id := first; id <= v.lastID && err == nil; id++ {
		_, err = v.load(id)
	}
	for id := first; id <= v.lastID && err != nil; id++ {
		v.cache.Del(id)
	}
	return first, err
}

// load never returns ErrNotFound: a lost value must fail the engine, and not look like a deletion.
func (v *values) load(id uint64) ([]byte, error) {
	value, ok := v.cache.Get(id)
	if !ok {
		return nil, core.Errorf(core.ErrCorrupt, "ristretto lost a value that it had accepted")
	}
	return value, nil
}
