package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

func TestAgainstRealNodes(t *testing.T) {
	bin := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "../..", "-buildvcs=false", "-o", bin, "./cmd/keelson", "./cmd/keelson-engine-leveldb")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	load := func(t *testing.T, arguments ...string) (measured report, err error) {
		dir, file := t.TempDir(), filepath.Join(t.TempDir(), "load.json")
		err = run(t.Context(), append([]string{"--bin", bin, "--dir", dir, "--json", file, "--runs=1", "--duration=100ms", "--warm-up=0", "--documents=5",
			"--watchers=20", "--kills=1", "--sustain=100ms", "--read-clients=3", "--write-clients=3", "--edit-clients=3", "--settings=server.raft.election-timeout-ms: 3000"},
			arguments...), io.Discard, io.Discard)
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
		if text, absent := os.ReadFile(file); absent == nil {
			err = errors.Join(err, json.Unmarshal(text, &measured))
		}
		return measured, err
	}

	t.Run("every workload", func(t *testing.T) {
		measured, err := load(t, "--engines=plugin:leveldb", "--targets=spread", "--workloads="+strings.Join(workload.Kinds, ","))
		kinds := slices.Insert(slices.Clone(workload.Kinds), slices.Index(workload.Kinds, "fan-out"), "fan-out")
		if err != nil || len(measured.Rows) != len(kinds) {
			t.Fatalf("got %+v, %v", measured, err)
		}
		for i, got := range measured.Rows {
			if kind := kinds[i]; !strings.HasPrefix(got.Case, kind) || got.Median <= 0 || (got.OfWrite > 0) != (kind == "edit") ||
				(got.Memory > 0) == (kind == "failover") || strings.Contains(got.Runs[0].Note, "did not change") != (kind == "sustained") {
				t.Errorf("got %+v", got)
			}
		}
	})
	t.Run("a node's complaint is shown", func(t *testing.T) {
		if _, err := load(t, "--settings=keelson.histroy.versions: 1"); err == nil || !strings.Contains(err.Error(), "keelson.history.versions") {
			t.Errorf("got %v", err)
		}
	})
}

func TestMistakesNameTheirCure(t *testing.T) {
	for argument, cure := range map[string]string{
		"--workloads=reads":    "choose among read-local",
		"--write-formats=":     "choose among yaml",
		"--write-clients=0":    "1 to 10000",
		"--duration=1h":        "at most 10m",
		"--runs=0":             "1 to 100",
		"--kills=0":            "1 to 100",
		"--watchers=0":         "1 to 10000",
		"--sustain=2h":         "at most 1h",
		"--etcd-connections=0": "1 to 1000",
		"leveldb":              "--engines",
		"--bin=" + t.TempDir(): "make build",
	} {
		if err := run(t.Context(), []string{argument}, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), cure) {
			t.Errorf("%s: got %v", argument, err)
		}
	}
}

func TestTable(t *testing.T) {
	runs := func(values ...float64) (samples []workload.Sample) {
		for _, value := range values {
			samples = append(samples, workload.Sample{Value: value, P50: value / 100, P99: value / 10, CPU: value / 5, Memory: value / 2})
		}
		return samples
	}
	write, edit := workload.Case{Name: "write", Unit: "writes/s"}, workload.Case{Name: "edit", Unit: "writes/s", Beside: "write"}
	measured := report{Machine: "linux/arm64, 4 cores", Seed: 7, Seconds: 4}
	measured.add(write, "a", runs(500, 300, 400))
	measured.add(write, "b", runs(100, 300))
	measured.add(write, "c", runs(100))
	measured.add(edit, "b", runs(150))
	write.Goals = []workload.Goal{{Measure: workload.Median, AtLeast: 3}, {Measure: workload.Memory, AtMost: 2}}
	edit.Goals = []workload.Goal{{Measure: workload.P50, AtMost: 1.5, Against: "write"}, {Measure: workload.Median, AtLeast: 1}}
	measured.judge([]workload.Case{write, edit}, "c")
	const want = `linux/arm64, 4 cores; seed 7; runs of 4s

CASE   SYSTEM  RUNS  MEDIAN        SPREAD  P50 MS  P99 MS  CPU µS/OP  MB     OF FIRST  OF WRITE
write  a       3     400 writes/s  50%     4.00    40.00   80.00      200    1.00      -
write  b       2     200 writes/s  100%    2.00    20.00   40.00      100    0.50      -
write  c       1     100 writes/s  -       1.00    10.00   20.00      50.00  0.25      -
edit   b       1     150 writes/s  -       1.50    15.00   30.00      75.00  1.00      0.75

CASE   SYSTEM  MEASURE   OURS  PEER'S  RATIO  TARGET         VERDICT
write  a       writes/s  400   100     4.00   at least 3.00  met
write  a       MB        200   50.00   4.00   at most 2.00   MISSED
write  b       writes/s  200   100     2.00   at least 3.00  MISSED
write  b       MB        100   50.00   2.00   at most 2.00   met
edit   b       p50 ms    1.50  1.00    1.50   at most 1.50   met
`
	var table strings.Builder
	if err := measured.writeTable(&table); err != nil || table.String() != want {
		t.Errorf("got %v and:\n%s", err, &table)
	}
}
