//go:build rocksdb

package rocksdb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/linxGnu/grocksdb"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/engines/internal/foldertest"
	"github.com/keelson-config/keelson/engines/rocksdb"
)

func TestConformance(t *testing.T) { enginetest.Run(t, rocksdb.Provider) }

func TestConformanceInTheSharedFamily(t *testing.T) {
	enginetest.RunTarget(t, enginetest.Target{Provider: rocksdb.Provider, Options: map[string]string{"max-column-families": "0"}})
}

func TestFolder(t *testing.T) { foldertest.Run(t, rocksdb.Provider, "*.sst") }

// visit opens the engine, writes one key to each bucket, and checks that the earlier buckets still hold theirs.
func visit(t *testing.T, dir string, options map[string]string, key string, buckets []string, earlier map[string][]string) {
	t.Helper()
	engine, err := rocksdb.Open(t.Context(), core.EngineConfig{Dir: dir, Options: options})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	var batch []core.Mutation
	for _, bucket := range buckets {
		batch = append(batch, core.Mutation{Bucket: bucket, Key: []byte(key), Value: []byte(bucket)})
	}
	if err := engine.Write(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	earlier[key] = buckets
	for key, buckets := range earlier {
		for _, bucket := range buckets {
			if value, err := engine.Get(t.Context(), bucket, []byte(key)); err != nil || string(value) != bucket {
				t.Fatalf("key %s of %s is %q, %v", key, bucket, value, err)
			}
		}
	}
}

func familiesIn(t *testing.T, dir string) []string {
	options := grocksdb.NewDefaultOptions()
	defer options.Destroy()
	names, err := grocksdb.ListColumnFamilies(options, dir)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(slices.Values(names))
}

func TestChangingTheLimitKeepsEveryKey(t *testing.T) {
	dir, written := t.TempDir(), map[string][]string{}
	for _, step := range []struct {
		limit             string
		buckets, families []string
	}{
		{"2", []string{"default", "a", "b", "config_version"}, []string{"%64efault", "a", "config_version", "default"}},
		{"4", []string{"b", "c", "default"}, []string{"%64efault", "a", "c", "config_version", "default"}},
		{"0", []string{"a", "b", "d", ".history"}, []string{"%64efault", ".history", "a", "c", "config_version", "default"}},
	} {
		visit(t, dir, map[string]string{"max-column-families": step.limit}, step.limit, step.buckets, written)
		if got := familiesIn(t, dir); !slices.Equal(got, step.families) {
			t.Fatalf("with the limit %s the families are %q, want %q", step.limit, got, step.families)
		}
	}
}

func TestOptionsFilesDoNotPileUp(t *testing.T) {
	dir, written := t.TempDir(), map[string][]string{}
	count := func(pattern string) int {
		names, err := filepath.Glob(filepath.Join(dir, pattern))
		if err != nil {
			t.Fatal(err)
		}
		return len(names)
	}
	for _, start := range []string{"a", "b", "c"} {
		visit(t, dir, nil, start, []string{start + "1", start + "2"}, written)
		if unfinished, all := count("*.dbtmp"), count("OPTIONS-*"); unfinished != 0 || all != 2 {
			t.Fatalf("start %s left %d OPTIONS files, %d of them unfinished; want the two newest", start, all, unfinished)
		}
		if err := os.WriteFile(filepath.Join(dir, "OPTIONS-000001.dbtmp"), []byte("# cut short by a crash"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// A write to that log aborts the process if the disk is full.
func TestRocksDBsOwnLogStaysEmpty(t *testing.T) {
	dir, written := t.TempDir(), map[string][]string{}
	for _, start := range []string{"a", "b"} {
		visit(t, dir, nil, start, []string{start}, written)
		if log, err := os.ReadFile(filepath.Join(dir, "LOG")); err != nil || len(log) != 0 {
			t.Fatalf("the log holds %.200q, %v", log, err)
		}
	}
}

func TestFiveThousandNamespaces(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	namespaces := make([]string, 5000)
	for i := range namespaces {
		namespaces[i] = fmt.Sprint("namespace-", i)
	}
	dir, written := t.TempDir(), map[string][]string{}
	visit(t, dir, nil, "first", namespaces, written)
	visit(t, dir, nil, "second", namespaces, written)
	if got := len(familiesIn(t, dir)); got != 128+1 {
		t.Fatalf("%d families", got)
	}
}
