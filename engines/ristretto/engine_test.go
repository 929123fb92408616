package ristretto

import (
	"errors"
	"strconv"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/enginetest"
)

// The suite writes far more than this capacity, which the engine only reports.
var tiny = map[string]string{"capacity": "1KiB"}

func TestConformance(t *testing.T) {
	t.Parallel()
	enginetest.RunTarget(t, enginetest.Target{Provider: Provider, Options: tiny})
}

func openTiny(t *testing.T) *engine {
	opened, err := Open(t.Context(), core.EngineConfig{Options: tiny})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opened.Close() })
	return opened.(*engine)
}

func writeKeys(t *testing.T, e *engine, count int, deleting bool) {
	batch := make([]core.Mutation, count)
	for i := range batch {
		batch[i] = core.Mutation{Bucket: "b", Key: []byte(strconv.Itoa(i)), Value: []byte("v"), Delete: deleting}
	}
	if err := e.Write(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
}

func expectCached(t *testing.T, e *engine, want int) {
	t.Helper()
	got := 0
	e.values.cache.IterValues(func([]byte) bool { got++; return false })
	if got != want {
		t.Fatalf("the cache holds %d values, want %d", got, want)
	}
}

func TestTraits(t *testing.T) {
	t.Parallel()
	if got := openTiny(t).Traits(); got != (core.Traits{Volatile: true, Capacity: 1024}) {
		t.Fatalf("got %+v", got)
	}
}

func TestBurstBeyondTheCachesQueueIsKept(t *testing.T) {
	t.Parallel()
	e := openTiny(t)
	writeKeys(t, e, 100_000, false)
	expectCached(t, e, 100_000)
}

func TestOldValuesLastOnlyWhileAScanNeedsThem(t *testing.T) {
	t.Parallel()
	e := openTiny(t)
	writeKeys(t, e, 10, false)
	writeKeys(t, e, 10, false)
	expectCached(t, e, 10)

	scan, err := e.Scan(t.Context(), "b", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	writeKeys(t, e, 10, true)
	expectCached(t, e, 10)
	scan.Close()
	expectCached(t, e, 0)
}

func TestLostValueIsNotADeletion(t *testing.T) {
	t.Parallel()
	e := openTiny(t)
	writeKeys(t, e, 1, false)
	e.values.cache.Clear()
	if _, err := e.Get(t.Context(), "b", []byte("0")); !errors.Is(err, core.ErrCorrupt) {
		t.Errorf("Get: got %v", err)
	}
	scan, err := e.Scan(t.Context(), "b", nil, nil)
	if err != nil || scan.Next() || !errors.Is(scan.Err(), core.ErrCorrupt) {
		t.Errorf("Scan: got %v, then %v", err, scan.Err())
	}
}
