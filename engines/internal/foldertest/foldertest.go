// Package foldertest checks how an engine of the LevelDB family treats its folder.
package foldertest

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
)

// Run checks locking, damage and erasing. tables is the pattern of the engine's table files.
func Run(t *testing.T, provider core.Provider, tables string) {
	t.Run("locked", func(t *testing.T) {
		dir := t.TempDir()
		defer openAndWrite(t, provider, dir).Close()
		_, err := open(t, provider, dir)
		if !errors.Is(err, core.ErrUnavailable) || !strings.Contains(err.Error(), "in use") {
			t.Fatalf("got %v", err)
		}
	})

	t.Run("destroyed", func(t *testing.T) {
		dir := t.TempDir()
		must(t, openAndWrite(t, provider, dir).Destroy())
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Fatalf("got %v, %v", left, err)
		}
	})

	for harm, apply := range map[string]func(path string) error{"missing": os.Remove, "overwritten": overwrite} {
		for _, pattern := range []string{"MANIFEST-*", "CURRENT*", tables} {
			t.Run(harm+" "+pattern, func(t *testing.T) {
				dir := t.TempDir()
				for range 2 { // Reopening turns the journal into a table.
					must(t, openAndWrite(t, provider, dir).Close())
				}
				paths, err := filepath.Glob(filepath.Join(dir, pattern))
				must(t, err)
				for _, path := range paths {
					must(t, apply(path))
				}
				if _, err := open(t, provider, dir); !errors.Is(err, core.ErrCorrupt) {
					t.Fatalf("got %v", err)
				}
			})
		}
	}
}

// overwrite keeps a file's size and its end, where a table has the footer that is checked anyway.
func overwrite(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(bytes.Repeat([]byte("?"), 16))
	return errors.Join(err, file.Close())
}

func open(t *testing.T, provider core.Provider, dir string) (core.Engine, error) {
	return provider.Open(t.Context(), core.EngineConfig{Dir: dir, Logger: slog.New(slog.DiscardHandler)})
}

func openAndWrite(t *testing.T, provider core.Provider, dir string) core.Engine {
	engine, err := open(t, provider, dir)
	must(t, err)
	must(t, engine.Write(t.Context(), []core.Mutation{{Bucket: "b", Key: []byte("k"), Value: []byte("v")}}))
	return engine
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
