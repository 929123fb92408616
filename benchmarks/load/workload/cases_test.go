package workload

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// fake is a system, its cluster and its client, with one flaw. It knows no keys.
type fake struct {
	NoKeys
	flaw      string
	interrupt func()

	mu      sync.Mutex
	texts   map[Document]string
	version uint64
	reads   int
	stopped bool
}

func (f *fake) Name() string                                   { return f.flaw }
func (f *fake) Traits() Traits                                 { return Traits{} }
func (f *fake) Start(context.Context, Layout) (Cluster, error) { return f, nil }
func (f *fake) Connect(int, time.Duration) Client              { return f }
func (f *fake) PID(int) int                                    { return os.Getpid() }
func (f *fake) Close()                                         {}
func (f *fake) Next() (string, error)                          { return "another text", nil }
func (f *fake) ReadLocal(doc Document) ([]byte, error)         { return f.Read(doc) }

func (f *fake) Watch(context.Context, int, Document, Delivery) (Watcher, error) { return f, nil }

func (f *fake) Kill(int) error {
	if f.flaw == "forgets" {
		clear(f.texts)
	}
	return nil
}

func (f *fake) Stop() error {
	f.stopped = true
	return nil
}

func (f *fake) Leader() (Leader, error) {
	switch {
	case f.flaw == "elects" && f.version > 0:
		return Leader{Node: 1}, nil
	case f.flaw == "re-elects" && f.version > 0:
		return Leader{Term: 1}, nil
	}
	return Leader{}, nil
}

func (f *fake) Put(doc Document, text []byte) (uint64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.version++
	_, exists := f.texts[doc]
	switch {
	case exists && f.flaw == "refuses":
		return 0, errors.New("refused")
	case exists && f.flaw == "interrupted":
		f.interrupt()
	case exists && f.flaw == "loses":
		return f.version, nil
	case exists && f.flaw == "unversioned, loses":
		return Unversioned, nil
	case f.flaw == "has no versions":
		return 0, nil
	}
	f.texts[doc] = string(text)
	if strings.HasPrefix(f.flaw, "unversioned") {
		return Unversioned, nil
	}
	return f.version, nil
}

func (f *fake) Read(doc Document) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reads++; f.flaw == "empty" || f.flaw == "decays" && f.reads > 1 {
		return []byte("{}"), nil
	}
	return []byte(f.texts[doc]), nil
}

func (f *fake) ReadBy(_ Route, profiles []Document) (all []byte, _ error) {
	for _, doc := range profiles {
		text, _ := f.Read(doc)
		if all = append(all, text...); f.flaw == "does not merge" {
			break
		}
	}
	return all, nil
}

func (f *fake) Halt(int) error    { return nil }
func (f *fake) Restart(int) error { return nil }

func (f *fake) Metric(int, string) (float64, error) { return 0, nil }

func (f *fake) Get(context.Context, int, Document) ([]byte, error) { return []byte("usage"), nil }

func (f *fake) Backup(context.Context, int) (int64, error) { return 1, nil }

func (f *fake) Search(_ int, text string) (names []string, _ error) {
	for doc, held := range f.texts {
		if strings.Contains(held, text) && f.flaw != "finds nothing" {
			names = append(names, doc.String())
		}
	}
	return names, nil
}

func smallPlan(kinds ...string) Plan {
	return Plan{
		Kinds: kinds, Targets: Targets, WriteFormats: WriteFormats, EditFormats: EditFormats,
		ReadClients: 2, WriteClients: []int{4}, Documents: 3, ManyDocuments: 3, Sizes: []int{2, 4}, Watchers: 3, IdleWatchers: 3,
		Runs: 1, Kills: 1, LongRuns: 1, Duration: 10 * time.Millisecond, Sustain: 10 * time.Millisecond, Rest: 10 * time.Millisecond,
	}
}

func TestFaultsNeverCountAsSpeed(t *testing.T) {
	for _, test := range []struct{ kind, flaw, want string }{
		{"write", "", ""},
		{"read-local", "", ""},
		{"read-local", "empty", "differs from what was written"},
		{"read-linearizable", "decays", "differs from the first"},
		{"write", "refuses", "refused"},
		{"write", "loses", "last acknowledged write"},
		{"write", "has no versions", "got version 0"},
		{"write", "unversioned", ""},
		{"write", "unversioned, loses", "last acknowledged write"},
		{"routes", "", ""},
		{"routes", "does not merge", "merged: a read of [base0.json overlay0.json] lacks"},
		{"routes", "decays", "differs from the first"},
		{"scale", "finds nothing", "instead of stock1.yaml"},
		{"scale", "empty", "differs from what was written"},
		{"scale", "", "1 bytes cannot hold 4096"},
		{"cli", "", "printed \"usage\""},
		{"write", "elects", "leader changed"},
		{"write", "interrupted", "context canceled"},
		{"watch", "", "another text"},
		{"fan-out", "", "another text"},
		{"failover", "", ""},
		{"failover", "forgets", "lost an acknowledged write"},
		{"sustained", "", ""},
		{"sustained", "re-elects", "from node 0 in term 0 to node 0 in term 1"},
		{"sustained", "refuses", "refused"},
	} {
		cases, err := smallPlan(test.kind).Cases()
		if err != nil {
			t.Fatal(err)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		system := &fake{flaw: test.flaw, interrupt: interrupt, texts: map[Document]string{}}
		samples, err := cases[0].Run(ctx, system)
		interrupt()
		if !system.stopped || (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) || err == nil && samples[0].Value <= 0 {
			t.Errorf("%+v: got %+v, %v", test, samples, err)
		}
	}
}

// A goal is found by its case's name, so a change of name could drop it unnoticed.
func TestEveryGoalHasItsCase(t *testing.T) {
	plan := smallPlan(Kinds...)
	plan.ReadClients, plan.WriteClients, plan.Watchers = 100, []int{1, 64, 256}, 5000
	cases, err := plan.Cases()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]int{}
	for _, c := range cases {
		found[strings.Replace(c.Name, "unpinned", "pinned", 1)]++
	}
	for name, ofCase := range goals {
		if found[name] != 1 || ofCase[0].Against != nil && found[ofCase[0].Against[0]] != 1 {
			t.Errorf("no case for the goals of %q", name)
		}
	}
}

func TestContentHasTheStatedSize(t *testing.T) {
	var plan Plan
	for _, format := range WriteFormats {
		if text := appendSmall(nil, format, plan.random(0)); len(text) != 256 {
			t.Errorf("got %d bytes:\n%s", len(text), text)
		}
	}
	if text := plan.stockText(0); len(text) != 2048 || string(text) == string(plan.stockText(1)) {
		t.Errorf("got %d bytes:\n%s", len(text), text)
	}
	read, err := plan.publishForReading(stage{Cluster: &fake{texts: map[Document]string{}}}, Document{}, Client.Read)
	if err != nil || len(read)/100 != 32 {
		t.Errorf("got %d bytes, %v", len(read), err)
	}
	text, keys, values := sectioned("json", plan.random(0))
	var tree map[string]map[string]string
	if err := json.Unmarshal(text, &tree); err != nil || len(keys) != 150 || keys[149] != "section14.key9" || tree["section14"]["key9"] != values[149] {
		t.Errorf("got %v, %v in:\n%s", keys, err, text)
	}
}

func TestPercentiles(t *testing.T) {
	var latencies []time.Duration
	for i := range time.Duration(200) {
		latencies = append(latencies, (200-i)*time.Second)
	}
	if got := summarize(latencies); got != (Sample{Operations: 200, P50: 100_000, P99: 198_000}) {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyTrueConfirmsAWrite(t *testing.T) {
	for reply, want := range map[string]bool{"true": true, "true\n": true, "false": false, "": false} {
		if version, err := Confirmed([]byte(reply), nil); (err == nil) != want || (version == Unversioned) != want {
			t.Errorf("%q: got %d, %v", reply, version, err)
		}
	}
}

// snapshotter finishes a snapshot during its third measurement.
type snapshotter struct {
	Keelson
	taken int
}

func (s *snapshotter) Metric(int, string) (float64, error) { return float64(s.taken / 3), nil }

func TestABusyFigureIsFromATimeWithASnapshot(t *testing.T) {
	node := new(snapshotter)
	got, err := acrossASnapshot(t.Context(), stage{Cluster: node, nodes: 3}, func(context.Context, stage) (Sample, error) {
		node.taken++
		return Sample{Operations: node.taken}, nil
	})
	if err != nil || got.Operations != 3 {
		t.Errorf("got %+v, %v", got, err)
	}
}
