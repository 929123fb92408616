package enginebench_test

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/benchmarks/enginebench"
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
	_ "github.com/keelson-config/keelson/engines/ristretto"
)

// flawed is LevelDB with the flaw that its option names.
type flawed struct {
	core.Engine
	flaw string
}

func (f flawed) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	value, err := f.Engine.Get(ctx, bucket, key)
	if f.flaw == "garbles" && err == nil {
		value[len(value)-1]++
	}
	return value, err
}

func (f flawed) Scan(ctx context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	if f.flaw == "overruns" {
		to = nil
	}
	return f.Engine.Scan(ctx, bucket, from, to)
}

func (f flawed) Write(ctx context.Context, batch []core.Mutation) error {
	switch f.flaw {
	case "tears":
		batch = batch[1:]
	case "crashes":
		os.Exit(3)
	case "stalls":
		os.Stderr.WriteString("stalled\n")
		<-ctx.Done()
	}
	return f.Engine.Write(ctx, batch)
}

func (f flawed) Close() error {
	if f.flaw == "forgets" {
		return f.Destroy()
	}
	return f.Engine.Close()
}

// TestMain lets the test binary be the worker.
func TestMain(m *testing.M) {
	core.Register(core.Provider{Name: "flawed", Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		sound, err := leveldb.Open(ctx, core.EngineConfig{Dir: config.Dir})
		return flawed{sound, config.Options["flaw"]}, err
	}})
	core.Register(core.Provider{Name: "database", Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		return leveldb.Open(ctx, core.EngineConfig{Dir: config.URL})
	}})
	if !slices.Equal(os.Args[1:], []string{"work"}) {
		os.Setenv("GORACE", "atexit_sleep_ms=0") // or each worker lingers for a second
		m.Run()
	} else if err := enginebench.Work(context.Background(), os.Stdin, os.Stdout, os.Stderr); err != nil {
		panic(err)
	}
}

// newBench also checks, at the test's end, that nothing is left on disk.
func newBench(t *testing.T, engines ...enginebench.Engine) enginebench.Bench {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
	})
	return enginebench.Bench{Engines: engines, Seed: 1, Scale: 0.025, Dir: dir, Worker: []string{self, "work"}, Progress: io.Discard}
}

func run(t *testing.T, bench enginebench.Bench) *enginebench.Report {
	t.Helper()
	report, err := bench.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func withFlaw(flaw string) enginebench.Engine {
	return enginebench.Engine{Name: "flawed", Options: map[string]string{"flaw": flaw}}
}

func TestVolatileEngineHasAllFiguresButReopening(t *testing.T) {
	report := run(t, newBench(t, enginebench.Engine{Name: "leveldb"}, enginebench.Engine{Name: "ristretto"}))
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	const durable = "engine small: write read scan reopen snapshot restore; engine namespaces: write read reopen; engine large: write read reopen; " +
		"manager small: write read scan history reopen snapshot restore; manager namespaces: write read reopen; manager large: write read reopen; "
	for i, want := range []string{durable, strings.ReplaceAll(durable, " reopen", "")} {
		got := ""
		for _, trial := range report.Engines[i].Trials {
			got += trial.Level + " " + trial.DataSet + ":"
			for _, measure := range trial.Measures {
				got += " " + measure.Workload
				if measure.RowsPerSecond <= 0 || measure.P99 < measure.P50 {
					t.Errorf("got %+v", measure)
				}
			}
			got += "; "
			if (*trial.Disk > 0) != (want == durable) || (trial.HostMemory > 0) != (runtime.GOOS == "linux") || trial.PluginMemory != 0 {
				t.Errorf("got %d bytes on disk in %+v", *trial.Disk, trial)
			}
		}
		if got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestFaultsNeverCountAsSpeed(t *testing.T) {
	for flaw, want := range map[string]string{
		"tears": "write: ", "garbles": "read: ", "overruns": "scan: ", "forgets": "reopen: a scan ended", "crashes": "exit status 3",
	} {
		t.Run(flaw, func(t *testing.T) {
			report := run(t, newBench(t, withFlaw(flaw)))
			if err := report.Err(); err == nil || !strings.Contains(err.Error(), want) || report.Engines[0].Trials != nil {
				t.Errorf("got %+v", report.Engines)
			}
		})
	}
}

type interruptOnStall context.CancelFunc

func (interrupt interruptOnStall) Write(text []byte) (int, error) {
	if bytes.Contains(text, []byte("stalled")) {
		interrupt()
	}
	return len(text), nil
}

func TestInterruptCleansUp(t *testing.T) {
	bench := newBench(t, withFlaw("stalls"))
	ctx, interrupt := context.WithCancel(t.Context())
	bench.Progress = interruptOnStall(interrupt)
	if report, err := bench.Run(ctx); report != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", report, err)
	}
}

func TestDatabaseIsUsedOnlyIfEmpty(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	home := t.TempDir()
	store, err := core.Open(t.Context(), "database", core.Options{Dir: t.TempDir(), URL: home})
	if err != nil {
		t.Fatal(err)
	}
	id := core.DocID{Namespace: "shop", DataID: "prod"}
	if _, err := store.Put(t.Context(), id, "port", "80"); errors.Join(err, store.Close()) != nil {
		t.Fatal("cannot fill the database", err)
	}

	empty := t.TempDir()
	report := run(t, newBench(t, enginebench.Engine{Name: "database", URL: home}, enginebench.Engine{Name: "database", URL: empty}))
	if refused, measured := report.Engines[0], report.Engines[1]; !strings.Contains(refused.Error, "empty database") ||
		measured.Error != "" || measured.Trials[0].Disk != nil {
		t.Errorf("got %+v", report.Engines)
	}
	if text, err := json.Marshal(report); err != nil || bytes.Contains(text, []byte(empty)) {
		t.Errorf("got %s, %v", text, err)
	}

	if store, err = core.Open(t.Context(), "database", core.Options{Dir: t.TempDir(), URL: home}); err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if port, err := store.Get(id, "port"); port != "80" {
		t.Errorf("got %q, %v", port, err)
	}
}

func TestTableAndChartShowTheFigures(t *testing.T) {
	trial := func(measures ...enginebench.Measure) []enginebench.Trial {
		return []enginebench.Trial{{Level: "engine", DataSet: "small", Measures: measures, HostMemory: 20e6, PluginMemory: 15e6}}
	}
	read := enginebench.Measure{Workload: "read", RowsPerSecond: 123_456, P50: 4321, P99: 2_345_678}
	report := enginebench.Report{Seed: 7, Scale: 1, System: "linux/arm64", Cores: 4, Engines: []enginebench.Result{
		{Engine: "a<b", Trials: trial(read, enginebench.Measure{Workload: "reopen", RowsPerSecond: 50, P50: 1e9, P99: 2e9})},
		{Engine: "failed", Error: "it broke"},
		{Engine: "volatile", Trials: trial(read)},
	}}
	const want = `Seed 7, scale 1, linux/arm64, 4 cores

At the engine

DATA   WORKLOAD  ENGINE    ROWS/S   P50     P99
small  read      a<b       123,000  4.32µs  2.35ms
                 volatile  123,000  4.32µs  2.35ms
small  reopen    a<b       50       1s      2s
                 volatile  n/a      -       -

DATA   SIZE    a<b    volatile
small  memory  35 MB  35 MB
`
	var table strings.Builder
	if err := report.WriteTable(&table); err != nil || table.String() != want {
		t.Errorf("got %v and:\n%s", err, &table)
	}

	var chart struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(report.Chart(), &chart); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(chart.Texts, "|"); !strings.Contains(got, "small: reopen|a<b|50|volatile|n/a") {
		t.Errorf("got %s", got)
	}
}
