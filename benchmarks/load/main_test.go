package main

import (
	"context"
	"encoding/json"
	"encoding/xml"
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
		err = run(t.Context(), append([]string{"--bin", bin, "--dir", dir, "--json", file, "--pin=false", "--runs=1", "--duration=100ms", "--warm-up=0", "--documents=5",
			"--idle-watchers=20", "--many-documents=5", "--sizes=3,6", "--rest=10ms",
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

	t.Run("the workloads with one figure", func(t *testing.T) {
		measured, err := load(t, "--engines=plugin:leveldb", "--targets=spread", "--pin", "--workloads=compared,edit,sustained")
		kinds := strings.Fields("read-local read-linearizable write edit watch fan-out fan-out failover idle sustained")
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
	// A goal whose row is misnamed would get no verdict. Those of busy against etcd get none here.
	for kind, verdicts := range map[string]int{"routes": 12, "busy": 3, "scale": 9, "idle-watchers": 2, "replica": 3, "cli": 1} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			if measured, err := load(t, "--workloads="+kind, "--peer-dir="+t.TempDir(), "--peers=spring"); err != nil ||
				len(measured.Verdicts) != verdicts || !slices.Equal(measured.Absent, []string{"spring"}) {
				t.Errorf("got %+v, %v", measured, err)
			}
		})
	}
	t.Run("a node's complaint is shown", func(t *testing.T) {
		if _, err := load(t, "--workloads=idle", "--settings=keelson.histroy.versions: 1"); err == nil || !strings.Contains(err.Error(), "keelson.history.versions") {
			t.Errorf("got %v", err)
		}
	})
}

func TestMistakesNameTheirCure(t *testing.T) {
	for argument, cure := range map[string]string{
		"--workloads=reads":    "choose among read-local",
		"--peers=zookeeper":    "choose among etcd",
		"--sizes=9,3":          "rising order",
		"--idle-watchers=0":    "1 to 25000",
		"--rest=0":             "above 0",
		"--write-formats=":     "choose among yaml",
		"--write-clients=0":    "1 to 10000",
		"--duration=1h":        "at most 10m",
		"--runs=0":             "1 to 100",
		"--long-runs=0":        "1 to 100",
		"--peer-runs=0":        "at least 1",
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
			samples = append(samples, workload.Sample{Unit: "writes/s", LoadCPU: value / 20, Value: value, P50: value / 100, P99: value / 10, CPU: value / 5, Memory: value / 2})
		}
		return samples
	}
	write, edit := workload.Case{Name: "write"}, workload.Case{Name: "edit", Beside: "write"}
	measured := report{Machine: "linux/arm64, 4 cores", Seed: 7, Seconds: 4}
	measured.add(write, "a", runs(500, 300, 400))
	measured.add(write, "b", runs(100, 300))
	measured.add(write, "c", runs(100))
	measured.add(edit, "b", runs(150))
	write.Goals = []workload.Goal{{Measure: workload.Median, AtLeast: 3}, {Measure: workload.Memory, AtMost: 2}}
	edit.Goals = []workload.Goal{
		{Measure: workload.P50, AtMost: 1.5, Against: []string{"write"}}, {Measure: workload.Median, AtLeast: 1},
		{Measure: workload.CPU, AtLeast: 0.8, Basis: workload.Own, Against: []string{"edit", "write"}},
		{Measure: workload.P99, AtMost: 1, Basis: workload.Own, Against: []string{"write"}},
		{Measure: workload.Memory, AtMost: 70, Basis: workload.Absolute},
	}
	measured.judge([]workload.Case{write, edit}, []string{"a", "b"}, "c")
	const want = `linux/arm64, 4 cores; seed 7; runs of 4s

CASE   SYSTEM  RUNS  MEDIAN        SPREAD  P50 MS  P99 MS  CPU µS/OP  LOAD µS/OP  MB     OF FIRST  OF WRITE
write  a       3     400 writes/s  50%     4.00    40.00   80.00      20.00       200    1.00      -
write  b       2     200 writes/s  100%    2.00    20.00   40.00      10.00       100    0.50      -
write  c       1     100 writes/s  -       1.00    10.00   20.00      5.00        50.00  0.25      -
edit   b       1     150 writes/s  -       1.50    15.00   30.00      7.50        75.00  1.00      0.75

CASE   SYSTEM  MEASURE    OURS   AGAINST      ITS    RATIO  TARGET         VERDICT
write  a       writes/s   400    etcd         100    4.00   at least 3.00  met
write  a       MB         200    etcd         50.00  4.00   at most 2.00   MISSED
write  b       writes/s   200    etcd         100    2.00   at least 3.00  MISSED
write  b       MB         100    etcd         50.00  2.00   at most 2.00   met
edit   b       p50 ms     1.50   etcd         1.00   1.50   at most 1.50   met
edit   b       CPU µs/op  30.00  the highest  40.00  0.75   at least 0.80  MISSED
edit   b       p99 ms     15.00  write        20.00  0.75   at most 1.00   met
edit   b       MB         75.00  -            -      -      at most 70.00  MISSED
`
	var table strings.Builder
	if err := measured.writeTable(&table); err != nil || table.String() != want {
		t.Errorf("got %v and:\n%s", err, &table)
	}

	dir := t.TempDir()
	if err := measured.writeCharts(dir); err != nil {
		t.Fatal(err)
	}
	// Four times etcd's memory is drawn as a quarter as good.
	for file, wanted := range map[string][]string{"etcd.svg": {"write (MB)", "0.25", "4.00"}, "write-writes-s.svg": {"write, c", "400"}} {
		var chart struct {
			Texts []string `xml:"text"`
		}
		image, err := os.ReadFile(filepath.Join(dir, file))
		if err = errors.Join(err, xml.Unmarshal(image, &chart)); err != nil ||
			slices.ContainsFunc(wanted, func(text string) bool { return !strings.Contains(strings.Join(chart.Texts, "|"), text) }) {
			t.Errorf("%s: got %q, %v", file, chart.Texts, err)
		}
	}
}

// broken counts its starts, which all fail.
type broken struct {
	can    workload.Ability
	starts int
}

func (*broken) Name() string              { return "broken" }
func (b *broken) Traits() workload.Traits { return workload.Traits{Can: b.can} }

func (b *broken) Start(context.Context, workload.Layout) (workload.Cluster, error) {
	b.starts++
	return nil, errors.New("no start")
}

func TestASystemGetsTheCasesItCanDoAndAFailureEndsOnlyOne(t *testing.T) {
	able, unable := &broken{can: workload.Replicates}, new(broken)
	cases := []workload.Case{{Name: "write", Runs: 3, Needs: workload.Replicates}, {Name: "read", Runs: 3}}
	var measured report
	var shown strings.Builder
	err := measured.compare(t.Context(), cases, []workload.System{able, optional{unable, 2}}, &shown)
	if err == nil || able.starts != 2 || unable.starts != 1 || len(measured.Failures) != 3 || len(measured.Rows) != 0 || !strings.HasPrefix(shown.String(), "[1/8 ") {
		t.Errorf("got %v, %+v and:\n%s", err, measured, &shown)
	}
}
