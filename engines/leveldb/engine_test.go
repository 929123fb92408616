package leveldb_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
)

func open(t *testing.T, dir string) (core.Engine, error) {
	return leveldb.Open(t.Context(), core.EngineConfig{Dir: dir, Logger: slog.New(slog.DiscardHandler)})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLockedFolderIsExplained(t *testing.T) {
	dir := t.TempDir()
	first, err := open(t, dir)
	must(t, err)
	defer first.Close()
	if _, err := open(t, dir); !errors.Is(err, core.ErrUnavailable) || !strings.Contains(err.Error(), "in use") {
		t.Fatalf("got %v", err)
	}
}

func TestDamagedFilesAreCorrupt(t *testing.T) {
	scribble := func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("?"), 200), 0o600) }
	for _, damage := range []struct {
		name, pattern string
		apply         func(path string) error
	}{
		{"scribbled manifest", "MANIFEST-*", scribble},
		{"missing manifest", "MANIFEST-*", os.Remove},
		{"scribbled pointer", "CURRENT*", scribble},
		{"missing pointer", "CURRENT*", os.Remove},
		{"missing table", "*.ldb", os.Remove},
		{"scribbled table", "*.ldb", scribble},
	} {
		t.Run(damage.name, func(t *testing.T) {
			dir := t.TempDir()
			for range 2 { // Reopening turns the journal into a table.
				engine, err := open(t, dir)
				must(t, err)
				must(t, engine.Write(t.Context(), []core.Mutation{{Bucket: "b", Key: []byte("k"), Value: []byte("v")}}))
				must(t, engine.Sync(t.Context()))
				must(t, engine.Close())
			}
			paths, err := filepath.Glob(filepath.Join(dir, damage.pattern))
			must(t, err)
			for _, path := range paths {
				must(t, damage.apply(path))
			}
			if _, err := open(t, dir); !errors.Is(err, core.ErrCorrupt) {
				t.Fatalf("got %v", err)
			}
		})
	}
}
