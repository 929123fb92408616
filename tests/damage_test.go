package tests

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// filesUnder returns the content of each file below dir, by its relative path.
func filesUnder(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// usedDataFolder returns the files of a lone node that was killed. It has a snapshot, a log of several segments that
// no longer starts at 1, and an engine with tables.
func usedDataFolder(t *testing.T, acknowledged *ledger) map[string][]byte {
	const smallSegments = "keelson.raft.segment-size: 4KiB\n"
	node := harness.NewNode(t)
	node.Settings = eagerSnapshots + smallSegments
	acknowledged.writeMany(t, node.Start().AwaitHealthy().Client(), 10)
	node.AwaitLog("took a snapshot")
	node.Stop()
	node.Settings = smallSegments
	client := node.Start().AwaitHealthy().Client()
	for len(must(filepath.Glob(filepath.Join(node.Dir, "data", "raft", "log", "*.wal")))(t)) < 2 {
		acknowledged.writeMany(t, client, 1)
	}
	acknowledged.writeMany(t, client, 3)
	node.Kill()
	return filesUnder(t, filepath.Join(node.Dir, "data"))
}

// startsOn starts a node on these files, and reports whether it became healthy or else exited.
func startsOn(t *testing.T, files map[string][]byte) (*harness.Node, bool) {
	node := harness.NewNode(t)
	for path, data := range files {
		node.WriteFile(filepath.Join("data", path), string(data))
	}
	node.Start()
	harness.Eventually(t, "the node to start or to refuse", func() error {
		if !node.Running() {
			return nil
		}
		return node.Health()
	})
	return node, node.Running()
}

func TestEveryFileMissingEmptyAndCutShort(t *testing.T) {
	const missing = -1
	var acknowledged ledger
	whole := usedDataFolder(t, &acknowledged)
	paths := slices.Sorted(maps.Keys(whole))
	mentions(t, strings.Join(paths, " "), "raft/lock", ".wal", "wal-meta.db", "meta.json", "state.bin", ".ldb", "MANIFEST")

	for _, path := range paths {
		size := len(whole[path])
		used := len(bytes.TrimRight(whole[path], "\x00"))
		lengths := []int{missing, 0, used / 2, max(used-2, 0)}
		slices.Sort(lengths)
		for _, length := range slices.Compact(lengths) {
			if length == size {
				continue
			}
			t.Run(fmt.Sprint(path, "/", length), func(t *testing.T) {
				t.Parallel()
				files := maps.Clone(whole)
				if length == missing {
					delete(files, path)
				} else {
					files[path] = whole[path][:length]
				}
				node, started := startsOn(t, files)
				if started {
					acknowledged.check(t, node)
					must(node.Client().Put(t.Context(), "shop/prod", "a: 1"))(t)
					return
				}
				equal(t, "exit status", node.AwaitExit(), 1)
				mentions(t, node.Log(), filepath.FromSlash(path), "move the data folder aside", "keelson rebuild")
				if err := nothingErased(files, filesUnder(t, filepath.Join(node.Dir, "data"))); err != nil {
					t.Fatal(err)
				}
			})
		}
	}
}

// nothingErased compares a data folder with what it was before a refused start.
// LevelDB replaces its own journal and manifest whenever it is opened, so only the engine's tables must stay.
func nothingErased(before, after map[string][]byte) error {
	var err error
	for path, data := range before {
		housekeeping := strings.HasPrefix(path, "engine/") && filepath.Ext(path) != ".ldb"
		if now, found := after[path]; !housekeeping && (!found || !bytes.Equal(now, data)) {
			err = errors.Join(err, fmt.Errorf("the refused start changed or removed %s", path))
		}
	}
	return err
}
