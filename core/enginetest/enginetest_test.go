package enginetest_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
)

func check(name string) enginetest.Check {
	checks := enginetest.Checks()
	return checks[slices.IndexFunc(checks, func(check enginetest.Check) bool { return check.Name == name })]
}

func expectFailure(t *testing.T, name string, target enginetest.Target, observed string) enginetest.Failure {
	t.Helper()
	err := check(name).Run(t.Context(), target)
	failure, ok := errors.AsType[*enginetest.Failure](err)
	if !ok || !strings.Contains(failure.Observed, observed) || failure.Rule != check(name).Rule {
		t.Fatalf("want a failure that mentions %q, got %v", observed, err)
	}
	return *failure
}

func TestEveryCheckCatchesABrokenEngine(t *testing.T) {
	sharedDir := t.TempDir()
	caught := map[string]bool{}
	for _, broken := range []struct {
		flaw, check, observed string
		provider              core.Provider
	}{
		{"stores deletions", "empty", "should end after 0 pairs", withMutations(func(m *core.Mutation) { m.Delete = false })},
		{"drops a write", "read-write", `instead of "replaced"`, dropsEvery(2)},
		{"drops a rare write", "model", "at random step", dropsEvery(25)},
		{"serves an old value", "concurrency", `"000000"`, withMutations(func(m *core.Mutation) {
			if string(m.Key) == "round" {
				m.Value = []byte("000000")
			}
		})},
		{"tears a batch", "batch-atomicity", "each batch", withWrite(tearsBatches)},
		{"tears a cancelled batch", "cancelled-write", `Scan("b"`, withWrite(stopsHalfwayIfCancelled)},
		{"reverses a batch", "batch-order", `"gone"`, withWrite(reversesBatches)},
		{"misorders keys", "order", "belongs", withScan(sortsAsText)},
		{"includes the upper bound", "ranges", "went on", withScan(includesUpperBound)},
		{"scans lazily", "scan-isolation", "opened before a Write", withScan(scansLazily)},
		{"appends to a bound", "ownership", "caller's memory", withScan(appendsToBound)},
		{"lends its pages", "ownership", "3000 bytes that Get had returned changed",
			wrapping(func(e core.Engine) core.Engine { return &lending{Engine: e} })},
		{"folds case", "bucket-isolation", `Scan("A"`, withMutations(foldsBucketCase)},
		{"loses late buckets", "many-buckets", "namespace-000256",
			withMutations(func(m *core.Mutation) { m.Delete = m.Bucket >= "namespace-000256" })},
		{"cuts long batches", "long-batches", "after 10000 of",
			withMutations(func(m *core.Mutation) { m.Delete = string(m.Key) >= "010000" })},
		{"deletes empty values", "empty-values", "belongs", withMutations(func(m *core.Mutation) { m.Delete = len(m.Value) == 0 })},
		{"cuts values", "large-values", "16777215 bytes",
			withMutations(func(m *core.Mutation) { m.Value = m.Value[:min(len(m.Value), core.MaxValueSize-1)] })},
		{"forgets on close", "reopen", "after Close", wrapping(func(e core.Engine) core.Engine { return forgetful{e} })},
		{"erases nothing", "destroy", "after Destroy", wrapping(func(e core.Engine) core.Engine { return indelible{e} })},
		{"has one copy", "separate-copies", "second engine", withConfig(func(c *core.EngineConfig) { c.Dir = sharedDir })},
		{"ignores options", "unknown-option", "accepted", withConfig(func(c *core.EngineConfig) { c.Options = nil })},
		{"panics", "read-write", "panic: oops", withMutations(func(*core.Mutation) { panic("oops") })},
		{"tears a batch when killed", "crash", "75 of one batch's 150",
			dyingWith(func(_, interrupted batch) batch { return interrupted[:75] })},
		{"loses a synced write when killed", "crash", "after kill 1",
			dyingWith(func(first, _ batch) batch { return batch{{Bucket: first[0].Bucket, Key: first[0].Key, Delete: true}} })},
	} {
		caught[broken.check] = true
		t.Run(broken.flaw, func(t *testing.T) {
			expectFailure(t, broken.check, enginetest.Target{Provider: broken.provider, Seed: 1}, broken.observed)
		})
	}
	for _, check := range enginetest.Checks() {
		if !caught[check.Name] {
			t.Errorf("no broken engine shows that the check %s can fail", check.Name)
		}
	}
}

func TestCrashMayKeepOrLoseTheInterruptedBatch(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	for _, lastWords := range []func(_, _ batch) batch{
		func(_, interrupted batch) batch { return interrupted },
		func(_, _ batch) batch { return nil },
	} {
		if err := check("crash").Run(t.Context(), enginetest.Target{Provider: dyingWith(lastWords)}); err != nil {
			t.Error(err)
		}
	}
}

func TestCrashNeedsAKiller(t *testing.T) {
	t.Parallel()
	err := check("crash").Run(t.Context(), enginetest.Target{Provider: leveldb.Provider})
	if !errors.Is(err, enginetest.ErrNotApplicable) {
		t.Fatalf("got %v", err)
	}
}

func TestSeedRepeatsAFailure(t *testing.T) {
	t.Parallel()
	first := expectFailure(t, "model", enginetest.Target{Provider: dropsEvery(3)}, "at random step")
	again := expectFailure(t, "model", enginetest.Target{Provider: dropsEvery(3), Seed: first.Seed}, "at random step")
	if first != again {
		t.Fatalf("first:\n%v\nagain:\n%v", first, again)
	}
}

func TestHungEngineFails(t *testing.T) {
	dir := make(chan string, 1)
	defer func() { os.RemoveAll(<-dir) }() // The suite cannot clean up after a call that is still running.
	hangs := core.Provider{Open: func(_ context.Context, config core.EngineConfig) (core.Engine, error) {
		dir <- config.Dir
		<-t.Context().Done()
		return nil, t.Context().Err()
	}}
	expectFailure(t, "empty", enginetest.Target{Provider: hangs, Timeout: time.Millisecond}, "hangs")
}

func TestWrongVolatileIsNamedByEveryCheckThatMeetsIt(t *testing.T) {
	t.Parallel()
	target := enginetest.Target{Provider: wrapping(func(e core.Engine) core.Engine { return claimsVolatile{e} }), Seed: 1}
	want := enginetest.Failure{Observed: "Traits says Volatile, but data survived Close: drop Volatile", Rule: check("reopen").Rule, Seed: 1}
	for _, name := range []string{"bucket-isolation", "many-buckets", "reopen", "model"} {
		err := check(name).Run(t.Context(), target)
		if failure, ok := errors.AsType[*enginetest.Failure](err); !ok || *failure != want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestDestroyMayRemoveTheFolder(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"destroy", "unknown-option"} {
		if err := check(name).Run(t.Context(), enginetest.Target{Provider: core.Provider{Open: openFolderless}}); err != nil {
			t.Error(err)
		}
	}
}

// The clock is simulated, so the default limit costs no time and a slow machine meets no limit.
func TestBlockedWriteIsNamedAndTheEngineStillDestroyed(t *testing.T) {
	for _, name := range []string{"scan-isolation", "model"} {
		for limit, said := range map[time.Duration]string{0: "30s", 3 * time.Second: "3s"} {
			synctest.Test(t, func(t *testing.T) {
				var engine *locking
				provider := core.Provider{Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
					sound, err := ristretto.Open(ctx, config)
					engine = &locking{Engine: sound, turn: make(chan struct{}, 1)}
					return engine, err
				}}
				err := check(name).Run(t.Context(), enginetest.Target{Provider: provider, CallTimeout: limit, Seed: 1})
				failure, ok := errors.AsType[*enginetest.Failure](err)
				if !ok || failure.Rule != check("scan-isolation").Rule || !engine.destroyed ||
					!strings.Contains(failure.Observed, "Write blocked while an iterator was open: it did not return within "+said) {
					t.Errorf("%s: destroyed is %v after %v", name, engine.destroyed, err)
				}
			})
		}
	}
}

func TestCallTimeoutBindsOpenAndReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := enginetest.Target{CallTimeout: time.Second}
		target.Provider.Open = func(ctx context.Context, _ core.EngineConfig) (core.Engine, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		if err := target.TryOpening(t.Context()); err == nil || !strings.Contains(err.Error(), "Open did not return within 1s") {
			t.Errorf("got %v", err)
		}
		target.Provider.Open = func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
			sound, err := ristretto.Open(ctx, config)
			return flawed{Engine: sound, scan: func(context.Context, core.Engine, string, []byte, []byte) (core.Iterator, error) {
				<-time.After(2 * time.Second)
				return nil, errors.New("too late")
			}}, err
		}
		expectFailure(t, "empty", target, "Scan did not return within 1s")
	})
}
