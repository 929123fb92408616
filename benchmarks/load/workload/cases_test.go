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
	Client
	flaw      string
	interrupt func()

	mu      sync.Mutex
	texts   map[Document]string
	version uint64
	reads   int
	stopped bool
}

func (f *fake) Name() string                                   { return f.flaw }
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
	case f.flaw == "has no versions":
		return 0, nil
	}
	f.texts[doc] = string(text)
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

func TestFaultsNeverCountAsSpeed(t *testing.T) {
	for _, test := range []struct{ kind, flaw, want string }{
		{"write", "", ""},
		{"read-local", "", ""},
		{"read-local", "empty", "differs from what was written"},
		{"read-linearizable", "decays", "differs from the first"},
		{"write", "refuses", "refused"},
		{"write", "loses", "last acknowledged write"},
		{"write", "has no versions", "got version 0"},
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
		cases, err := Plan{
			Kinds: []string{test.kind}, Targets: Targets, WriteFormats: WriteFormats, EditFormats: EditFormats,
			ReadClients: 2, WriteClients: []int{4}, Documents: 3, Duration: 10 * time.Millisecond,
			Watchers: 3, Runs: 1, Kills: 1, Sustain: 10 * time.Millisecond,
		}.Cases()
		if err != nil {
			t.Fatal(err)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		system := &fake{flaw: test.flaw, interrupt: interrupt, texts: map[Document]string{}}
		sample, err := cases[0].Run(ctx, system)
		interrupt()
		if !system.stopped || (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) || err == nil && sample.Value <= 0 {
			t.Errorf("%+v: got %+v, %v", test, sample, err)
		}
	}
}

// A goal is found by its case's name, so a change of name could drop it unnoticed.
func TestEveryGoalHasItsCase(t *testing.T) {
	cases, err := Plan{
		Kinds: Kinds, Targets: Targets, WriteFormats: WriteFormats, EditFormats: EditFormats, ReadClients: 100, WriteClients: []int{1, 64, 256},
		Documents: 1, Watchers: 5000, Runs: 1, Kills: 1, Duration: 1, Sustain: 1,
	}.Cases()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]int{}
	for _, c := range cases {
		found[strings.Replace(c.Name, "unpinned", "pinned", 1)]++
	}
	for name, ofCase := range goals {
		if found[name] != 1 || ofCase[0].Against != "" && found[ofCase[0].Against] != 1 {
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
