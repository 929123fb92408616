package tests

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

type keptVersion struct {
	sdk.Version
	Text string
}

// everything reads each kept version of the documents from one node's own engine.
func everything(t *testing.T, node *harness.Node, docs []string) map[string][]keptVersion {
	t.Helper()
	client, all := node.Client(), map[string][]keptVersion{}
	for _, doc := range docs {
		versions, err := client.History(t.Context(), doc)
		if err != nil && !errors.Is(err, sdk.ErrNotFound) {
			t.Fatal(err)
		}
		for _, version := range versions {
			kept := keptVersion{Version: version}
			if !version.Deleted {
				kept.Text = must(client.Get(t.Context(), doc, sdk.AtVersion(version.Version), sdk.Local()))(t).Text
			}
			all[doc] = append(all[doc], kept)
		}
	}
	return all
}

var workloadDocs = []string{"a/one.yaml", "a/two.properties", "b/one.yaml", "default/three.json", "Ж/four.toml"}

func randomWrite(ctx context.Context, client *sdk.Client, random *rand.Rand) (err error) {
	doc, key := workloadDocs[random.IntN(len(workloadDocs))], fmt.Sprint("key", random.IntN(5))
	switch random.IntN(10) {
	case 0:
		_, err = client.Delete(ctx, doc)
	case 1:
		_, err = client.DeleteKey(ctx, doc, key)
	case 2:
		text := fmt.Sprintf("key0: %d\n", random.Int())
		_, err = client.Transact(ctx, []sdk.Op{{Doc: "a/one.yaml", Text: text}, {Doc: "b/one.yaml", Text: text}})
	default:
		_, err = client.Set(ctx, doc, key, fmt.Sprint(random.Int()), sdk.Message(key))
	}
	if errors.Is(err, sdk.ErrNotFound) {
		return nil
	}
	return err
}

// pluginOf waits for a node's plugin process, other than the one given.
func pluginOf(t *testing.T, node *harness.Node, not int) *os.Process {
	t.Helper()
	var pid int
	harness.Eventually(t, "a new plugin process", func() error {
		listed, err := exec.Command("ps", "-A", "-o", "pid=,ppid=").Output()
		if err != nil {
			t.Skipf("needs ps, from procps: %v", err)
		}
		for line := range strings.Lines(string(listed)) {
			fields := strings.Fields(line)
			if pid, _ = strconv.Atoi(fields[0]); fields[1] == strconv.Itoa(node.PID()) && pid != not {
				return nil
			}
		}
		return errors.New("there is none")
	})
	return must(os.FindProcess(pid))(t)
}

func TestMixedEnginesEndAlikeDespitePluginKills(t *testing.T) {
	harness.NeedRocksDB(t)
	cluster := harness.NewCluster(t, 3, "server.raft.snapshot-interval: 2\nkeelson.history.versions: 20")
	for i, engine := range []string{"leveldb", "plugin:rocksdb", "ristretto"} {
		cluster.Nodes[i].Args = []string{"--engine", engine}
	}
	cluster.Start()
	seed := rand.Uint64()
	t.Log("seed", seed)

	var acknowledged ledger
	working, stop := context.WithTimeout(t.Context(), 3*harness.Patience)
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	for i, node := range cluster.Nodes {
		client, random := node.Client(), rand.New(rand.NewPCG(seed, uint64(i)))
		writers.Go(func() {
			for working.Err() == nil {
				if err := errors.Join(randomWrite(t.Context(), client, random), acknowledged.write(t, client)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for kill, last := 0, 0; kill < 4; kill++ {
		acknowledged.awaitMore(t, 30)
		cluster.Nodes[1].AwaitHealthy()
		plugin := pluginOf(t, cluster.Nodes[1], last)
		if last = plugin.Pid; plugin.Kill() != nil {
			t.Fatal("the plugin had gone by itself")
		}
	}
	acknowledged.awaitMore(t, 30)
	stop()
	writers.Wait()

	acknowledged.check(t, cluster.Nodes...)
	mentions(t, cluster.Nodes[1].Log(), "storage failed", "storage has recovered")
	want := everything(t, cluster.Nodes[0], workloadDocs)
	equal(t, "documents with history", len(want), len(workloadDocs))
	for _, node := range cluster.Nodes[1:] {
		equal(t, "content of "+node.Args[1], everything(t, node, workloadDocs), want)
	}
}

func TestOneDataFolderThroughEveryEngine(t *testing.T) {
	t.Parallel()
	harness.NeedRocksDB(t)
	node := harness.NewNode(t)
	random := rand.New(rand.NewPCG(1, 2))
	want := map[string][]keptVersion{}
	for stop, engine := range []string{"leveldb", "rocksdb", "ristretto", "leveldb", "plugin:rocksdb"} {
		// An engine that is returned to is behind: by the log at first, and then by a snapshot too.
		node.Args, node.Settings = []string{"--engine", engine}, map[bool]string{true: eagerSnapshots}[stop == 1 || stop == 3]
		client := node.Start().AwaitHealthy().Client()
		equal(t, "what "+engine+" starts with", everything(t, node, workloadDocs), want)
		snapshots := strings.Count(node.Log(), "took a snapshot")
		for i := 0; i < 25 || node.Settings != "" && strings.Count(node.Log(), "took a snapshot") == snapshots; i++ {
			if err := randomWrite(t.Context(), client, random); err != nil {
				t.Fatal(err)
			}
		}
		want = everything(t, node, workloadDocs)
		node.Stop()
		equal(t, "the first engine's files stay", exists(filepath.Join(node.Dir, "data", "engine", "keelson-leveldb", "CURRENT")), true)
	}
}

func TestAHungPluginIsReplacedWhileReadsGoOn(t *testing.T) {
	node := harness.NewNode(t)
	// A volatile engine comes back empty, so it is rebuilt while the old state is served.
	node.Args, node.Settings = []string{"--engine", "plugin:ristretto"}, "keelson.plugins.timeout: 3s"
	client := node.Start().AwaitHealthy().Client()
	var acknowledged ledger
	acknowledged.writeMany(t, client, 5)

	plugin := pluginOf(t, node, 0)
	if err := plugin.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "the storage to recover", func() error {
		equal(t, "an application's read", get(t, node, "/v1/config/ledger/5?key=name").Body, "\"ledger/5.properties\"\n")
		if !strings.Contains(node.Log(), "storage has recovered") {
			return errors.New("it has not")
		}
		return nil
	})
	acknowledged.writeMany(t, client, 5)
	acknowledged.check(t, node)

	replacement := pluginOf(t, node, plugin.Pid)
	node.Kill()
	harness.Eventually(t, "the plugin to end with its host", func() error {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(replacement.Pid)).Output()
		if state := strings.TrimSpace(string(state)); state != "" && state[0] != 'Z' {
			return errors.New("its state is " + state)
		}
		return nil
	})
}

func TestTheSmallestCapacityBindsTheWholeCluster(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "")
	cluster.Nodes[2].Settings = "config.raft.db: {type: ristretto, options: {capacity: 64KiB}}"
	client := cluster.Start().Nodes[0].Client()
	text := strings.Repeat("x", 20<<10)
	for i := range 3 {
		must(client.Put(t.Context(), fmt.Sprintf("big/%d.log", i), text))(t)
	}
	_, err := client.Put(t.Context(), "big/3.log", text)
	if !errors.Is(err, sdk.ErrFull) {
		t.Fatalf("a write past the capacity: %v", err)
	}
	mentions(t, err.Error(), "65536", "options.capacity")

	must(client.Delete(t.Context(), "big/0.log"))(t)
	must(client.Put(t.Context(), "big/3.log", text))(t)
	equal(t, "documents on the small node", len(must(cluster.Nodes[2].Client().Documents(t.Context(), "big"))(t)), 3)
}
