// Package harness runs real keelson processes on loopback, for tests.
// Call [Main] from TestMain, and start with [NewCluster] or [NewNode].
package harness

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"sync"
	"testing"
)

const module = "github.com/keelson-config/keelson"

var binDir string

// Main runs the tests, and removes the programs that they built.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "keelson-bin-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binDir = dir
	m.Run()
}

func buildSetting(key string) string {
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

func compile(dir string, flags []string, programs ...string) error {
	args := append([]string{"build", "-tags", buildSetting("-tags"), "-ldflags=-w", "-o", dir + "/"}, flags...)
	for _, program := range programs {
		args = append(args, module+"/cmd/"+program)
	}
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

// build makes the programs as the tests were made: with the same tags, and the race detector if they have it.
// RocksDB's is named by a pattern, which may match nothing.
var build = sync.OnceValue(func() error {
	race := "-race=" + cmp.Or(buildSetting("-race"), "false")
	return compile(binDir, []string{race}, "keelson", "keelson-engine-leveldb",
		"keelson-engine-ristretto", "keelson-engine-rocksdb...")
})

// buildDatabasePlugins leaves the race detector out, which would hold each of their many processes
// for a second at its exit.
var buildDatabasePlugins = sync.OnceValue(func() error {
	return compile(filepath.Join(binDir, "databases"), nil, "keelson-engine-postgres",
		"keelson-engine-mysql", "keelson-engine-mongodb", "keelson-engine-oracle")
})

// DatabasePlugins returns the folder of the database engines' programs.
func DatabasePlugins(t testing.TB) string {
	t.Helper()
	if err := buildDatabasePlugins(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binDir, "databases")
}

// Binary returns the path of keelson. The plugin programs stand beside it, but for those of databases.
func Binary(t testing.TB) string {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binDir, "keelson")
}

// NeedRocksDB skips the test in a build without it.
func NeedRocksDB(t testing.TB) {
	t.Helper()
	if _, err := os.Stat(Binary(t) + "-engine-rocksdb"); err != nil {
		t.Skip("needs RocksDB: install librocksdb-dev, and run make test-all")
	}
}
