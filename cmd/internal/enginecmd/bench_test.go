package enginecmd_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/benchmarks/enginebench"
)

func TestBenchTakesEveryEngineAndOutlivesAFaultyOne(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	dir := t.TempDir()
	// The race detector would hold each of the many processes for a second at its exit.
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	serveAsProgram(t, dir, "leveldb")
	chart := filepath.Join(dir, "chart.svg")
	stdout, progress, err := engine(t, "bench", "--plugin-dir", dir, "--scale", "0.005", "--json", "--chart", chart, "--timeout", "3m")
	if err == nil || !strings.HasPrefix(err.Error(), "engine unflushed has no figures") {
		t.Errorf("got %v", err)
	}
	expectMentions(t, progress, "[18/18] manager level, large: plugin:leveldb")

	got := decode[enginebench.Report](t, stdout).Engines
	if len(got) != 3 || len(got[0].Trials) != 6 || len(got[1].Trials) != 0 || len(got[2].Trials) != 6 || got[0].Plugin || !got[2].Plugin {
		t.Fatalf("got %+v", got)
	}
	for _, trial := range got[2].Trials {
		if (trial.PluginMemory > 0) != (runtime.GOOS == "linux") {
			t.Errorf("got %+v", trial)
		}
	}
	drawn, _ := os.ReadFile(chart)
	expectMentions(t, string(drawn), "<svg", "plugin:leveldb")
}

func TestBenchMistakesNameTheirCureAndNoPassword(t *testing.T) {
	const url = "postgres://bench:hunter2@127.0.0.1/bench?sslmode=disable"
	t.Setenv("BENCH_URL", url)
	absent := filepath.Join(t.TempDir(), "absent")
	for cure, arguments := range map[string][]string{
		"available engines: leveldb": {"levledb"},
		"named twice":                {"leveldb", "leveldb"},
		"above 0":                    {"--scale", "NaN"},
		"ENGINE.NAME=VALUE":          {"-o", "block-cache=1"},
		"--option must name":         {"leveldb", "-o", "plugin:leveldb.block-cache=1"},
		"block-cache, write-buffer":  {"leveldb", "-o", "leveldb.cache=1"},
		"ENGINE=VARIABLE":            {"--url-env", "leveldb=" + url},
		"--url-env must name":        {"--url-env", "postgres=BENCH_URL"},
		"--plaintext must name":      {"--plaintext", "mine"},
		"--dir needs a folder":       {"--dir", absent},
		"--chart needs a folder":     {"--chart", filepath.Join(absent, "chart.svg")},
	} {
		_, _, err := engine(t, append([]string{"bench"}, arguments...)...)
		if err == nil || !strings.Contains(err.Error(), cure) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", arguments, err)
		}
	}
}
