// Package tests drives whole keelson processes, as their users do.
package tests

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// Tests run in parallel, except those that load the machine, or that count its goroutines or a cluster's elections.
func TestMain(m *testing.M) { harness.Main(m) }

// must is for calls that are a test's means rather than its subject: must(call())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func mentions(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// ledger remembers acknowledged writes, each to a document of its own.
type ledger struct {
	mu       sync.Mutex
	versions map[string]uint64
	next     int
}

func (l *ledger) write(t testing.TB, client *sdk.Client) error {
	l.mu.Lock()
	l.next++
	doc := fmt.Sprintf("ledger/%d.properties", l.next)
	l.mu.Unlock()
	result, err := client.Put(t.Context(), doc, "name="+doc)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.versions == nil {
		l.versions = map[string]uint64{}
	}
	l.versions[doc] = result.Version
	return nil
}

func (l *ledger) writeMany(t testing.TB, client *sdk.Client, count int) {
	t.Helper()
	for range count {
		if err := l.write(t, client); err != nil {
			t.Fatal(err)
		}
	}
}

func (l *ledger) awaitMore(t testing.TB, more int) {
	t.Helper()
	count := func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return len(l.versions)
	}
	wanted := count() + more
	harness.Eventually(t, "writes to be acknowledged", func() error {
		if got := count(); got < wanted {
			return fmt.Errorf("%d of %d", got, wanted)
		}
		return nil
	})
}

// check requires every acknowledged write on each node, applied once: at the version that it was given.
func (l *ledger) check(t testing.TB, nodes ...*harness.Node) {
	t.Helper()
	for _, node := range nodes {
		found := map[string]sdk.Change{}
		for _, change := range must(node.Client().Changes(t.Context(), sdk.Selection{Docs: []string{"ledger/*"}}, sdk.Linearizable()))(t).Changes {
			found["ledger/"+change.DataID] = change
		}
		for doc, version := range l.versions {
			if got := found[doc]; got.Version != version || got.Content != "name="+doc {
				t.Fatalf("%s has %s as %+v, but it was acknowledged at version %d", node.HTTP, doc, got, version)
			}
		}
	}
}
