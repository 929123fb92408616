package writebehind

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// fixture is a queue over an engine that reports each batch, and then waits for the test's answer.
type fixture struct {
	*Queue[mutation]
	t       *testing.T
	batches chan []mutation
	answers chan error
}

// run starts each test with the batch a/first=0 in flight.
func run(t *testing.T, test func(*testing.T, fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := fixture{t: t, batches: make(chan []mutation, 10), answers: make(chan error, 10)}
		f.Queue = New(func(ctx context.Context, batch []mutation) error {
			f.batches <- batch
			select {
			case err := <-f.answers:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}, time.Hour)
		defer f.Stop()
		f.add(set("a", "first", "0"))
		f.wantBatch("a/first=0")
		test(t, f)
	})
}

func set(bucket, key, value string) mutation {
	return mutation{Bucket: bucket, Key: []byte(key), Value: []byte(value)}
}

func (f fixture) add(batch ...mutation) {
	f.t.Helper()
	if err := f.Add(f.t.Context(), batch); err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) wantBatch(want ...string) {
	f.t.Helper()
	var got []string
	for _, row := range <-f.batches {
		got = append(got, row.Bucket+"/"+string(row.Key)+"="+string(row.Value))
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the engine got %q, want %q", got, want)
	}
}

func TestBatchesAreJoinedWithEachKeyOnceAndInOrder(t *testing.T) {
	run(t, func(_ *testing.T, f fixture) {
		f.add(set("b", "k", "1"), set("a", "z", "1"))
		f.add(set("b", "k", "2"), set("a", "y", "2"))
		f.answers <- nil
		f.wantBatch("a/y=2", "a/z=1", "b/k=2")
	})
}

func TestARowIsUnwrittenUntilTheEngineHasIt(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		want := func(value string, wantFound bool) {
			t.Helper()
			row, found, err := f.Unwritten("a", []byte("first"))
			if string(row.Value) != value || found != wantFound || err != nil {
				t.Fatalf("got %q, %v, %v; want %q, %v", row.Value, found, err, value, wantFound)
			}
		}
		want("0", true)
		f.add(set("a", "first", "1"))
		want("1", true)

		f.answers <- nil
		f.answers <- nil
		started := time.Now()
		if err := f.Flush(t.Context()); err != nil || time.Since(started) > 0 {
			t.Fatalf("Flush returned %v after %v, want success without a pause", err, time.Since(started))
		}
		want("", false)
	})
}

func TestNothingIsWrittenAfterAFailure(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		f.add(set("a", "second", "1"))
		broken := errors.New("broken")
		f.answers <- broken
		flushErr := f.Flush(t.Context())
		_, _, readErr := f.Unwritten("a", []byte("first"))
		for _, err := range []error{flushErr, readErr, f.Add(t.Context(), []mutation{set("a", "third", "2")})} {
			if !errors.Is(err, broken) {
				t.Errorf("got the error %v, want %v", err, broken)
			}
		}
		if len(f.batches) > 0 {
			t.Errorf("the engine got %v after it failed", <-f.batches)
		}
	})
}

func TestAddWaitsOnlyWhenTooMuchIsQueued(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		large := mutation{Bucket: "a", Key: []byte("large"), Value: make([]byte, fullBatch)}
		f.add(large)
		f.add(large) // replaces the row, so it takes no more memory

		large.Bucket = "b"
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := f.Add(ctx, []mutation{large}); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got the error %v, want Add to wait for the engine", err)
		}
	})
}
