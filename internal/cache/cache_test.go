package cache_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/keelson-config/keelson/internal/cache"
)

func TestEachVersionIsMadeOnceHoweverManyAsk(t *testing.T) {
	t.Parallel()
	c := cache.New(1<<20, func(uint64) int { return 8 })
	var builds atomic.Int64
	get := func(version uint64) {
		got, err := c.Get(cache.Key{Subject: "view"}, version, func() (uint64, error) { builds.Add(1); return version, nil })
		if got != version || err != nil {
			t.Errorf("version %d gave %d, %v", version, got, err)
		}
	}
	for version := range uint64(20) {
		var watchers sync.WaitGroup
		for range 500 {
			watchers.Go(func() { get(version) })
		}
		watchers.Wait()
	}
	// A reader that is behind gets its own version, and leaves the latest in place.
	get(3)
	get(19)
	if builds.Load() != 21 {
		t.Errorf("%d builds, not 21", builds.Load())
	}
}

func TestAFailureIsNotKept(t *testing.T) {
	t.Parallel()
	c, failure := cache.New(1<<20, func(int) int { return 8 }), errors.New("not now")
	if _, err := c.Get(cache.Key{Subject: "view"}, 1, func() (int, error) { return 0, failure }); !errors.Is(err, failure) {
		t.Fatal(err)
	}
	if got, err := c.Get(cache.Key{Subject: "view"}, 1, func() (int, error) { return 7, nil }); got != 7 || err != nil {
		t.Fatal(got, err)
	}
}
