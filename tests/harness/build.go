// Package harness runs real keelson processes on loopback, for tests.
// Call [Main] from TestMain, and start with [NewCluster] or [NewNode].
package harness

import (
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

// build makes the programs as the tests were made: with the same tags, and the race detector if they have it.
var build = sync.OnceValue(func() error {
	args := []string{"build", "-tags", buildSetting("-tags"), "-ldflags=-w", "-o", binDir}
	if buildSetting("-race") == "true" {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, module+"/cmd/keelson", module+"/cmd/keelson-engine-...")...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
})

// Binary returns the path of keelson. The plugin programs stand beside it.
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
		t.Skip("needs RocksDB: install librocksdb-dev, and run make test")
	}
}
