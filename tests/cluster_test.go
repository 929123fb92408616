package tests

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// watch returns a function that gives the next update.
func watch(t *testing.T, client *sdk.Client, selection sdk.Selection) func() sdk.Update {
	ctx, cancel := context.WithTimeout(t.Context(), 2*harness.Patience)
	next, stop := iter.Pull2(client.Watch(ctx, selection))
	t.Cleanup(func() { cancel(); stop() })
	return func() sdk.Update {
		t.Helper()
		update, err, more := next()
		if !more || err != nil {
			t.Fatalf("the watch ended: %v", err)
		}
		return update
	}
}

func TestThreeNodes(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	_, followers := cluster.Roles()

	t.Run("status names every node", func(t *testing.T) {
		status := must(followers[0].Client().Cluster(t.Context()))(t)
		got, want := map[string]string{}, map[string]string{}
		for i, node := range cluster.Nodes {
			want[node.HTTP] = node.Raft + " leveldb"
			got[status.Nodes[i].Address] = status.Nodes[i].RaftAddress + " " + status.Nodes[i].Engine
		}
		equal(t, "addresses", got, want)
		mentions(t, followers[0].CLI().Run("cluster", "status"), "leader", "follower", status.Leader)
	})

	t.Run("files come back byte for byte from each node", func(t *testing.T) {
		cli := followers[0].CLI()
		for file, keys := range map[string]map[string]string{
			"orders.txt": {
				"queue.kind": "TCP", "queue.heartbeat": "true", "queue.timeoutMs": "30000", "pool.size": "8", "store.publicKey": "",
				"store.url": "jdbc:mysql://127.0.0.1:3306/orders?useUnicode=true&x=1", "order": "-2147482648",
			},
			"orders.yml": {
				"server.port": "7091", "orders.enabled": "false", "orders.ratio": "1.10", "orders.pin": "0071", "orders.owner": "",
				"orders.log": "${log.home:${user.home}/logs}", "orders.hosts[0].name": "a", "orders.hosts[0].weight": "2", "orders.hosts[1].name": "北京",
			},
		} {
			path := must(filepath.Abs("testdata/" + file))(t)
			cli.Run("put", "shop/"+file, path)
			for _, node := range cluster.Nodes {
				equal(t, file, cli.Run("get", "shop/"+file, "--addr", node.HTTP), string(must(os.ReadFile(path))(t)))
				equal(t, "keys of "+file, must(node.Client().Keys(t.Context(), "shop/"+file))(t), keys)
			}
		}
	})

	t.Run("a watcher on one follower sees a set on the other", func(t *testing.T) {
		next := watch(t, followers[0].Client(), sdk.Selection{Docs: []string{"live/flags.yaml"}})
		equal(t, "the first update is a reset", next().Reset, true)
		followers[1].CLI().Run("set", "live/flags.yaml", "checkout.enabled", "true")
		equal(t, "content", next().Changes[0].Content, "checkout:\n  enabled: true\n")
	})

	t.Run("concurrent sets of different keys all survive", func(t *testing.T) {
		var clients []*sdk.Client
		for _, node := range cluster.Nodes {
			clients = append(clients, node.Client())
		}
		for _, doc := range []string{"busy/a.properties", "busy/b.yaml"} {
			want := map[string]string{}
			var writers sync.WaitGroup
			for i := range 50 {
				key, value := fmt.Sprintf("group%d.key%d", i%7, i), fmt.Sprint(i)
				want[key] = value
				writers.Go(func() {
					if _, err := clients[i%3].Set(t.Context(), doc, key, value); err != nil {
						t.Error(err)
					}
				})
			}
			writers.Wait()
			equal(t, doc, must(clients[0].Keys(t.Context(), doc))(t), want)
			equal(t, "versions", len(must(clients[1].History(t.Context(), doc))(t)), 50)
		}
	})

	t.Run("a read on any node sees a write on any other", func(t *testing.T) {
		clients := []*sdk.Client{cluster.Nodes[0].Client(), cluster.Nodes[1].Client(), cluster.Nodes[2].Client()}
		for i := range 90 {
			written := must(clients[i%3].Put(t.Context(), "fresh/n", fmt.Sprint("n: ", i)))(t)
			equal(t, "own node's version", must(clients[i%3].Get(t.Context(), "fresh/n", sdk.Local()))(t).Version, written.Version)
			equal(t, "another node's version", must(clients[(i+1+i/3%2)%3].Get(t.Context(), "fresh/n"))(t).Version, written.Version)
		}
	})
}

// keepWriting writes from several goroutines until the returned function is called, and hands failures to onError.
func keepWriting(t *testing.T, acknowledged *ledger, client *sdk.Client, onError func(error)) (stop func()) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*harness.Patience)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for ctx.Err() == nil {
				if err := acknowledged.write(t, client); err != nil && ctx.Err() == nil {
					onError(err)
				}
			}
		})
	}
	stop = func() { cancel(); writers.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestKillingTheLeaderAndThenAll(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	var acknowledged ledger
	stop := keepWriting(t, &acknowledged, cluster.Client(), func(err error) {
		if !errors.Is(err, sdk.ErrUnavailable) && !errors.Is(err, sdk.ErrOutcomeUnknown) {
			t.Error(err)
		}
	})
	acknowledged.awaitMore(t, 50)

	leader, _ := cluster.Roles()
	leader.Kill()
	acknowledged.awaitMore(t, 50)
	cluster.Start()
	acknowledged.awaitMore(t, 50)

	cluster.Kill()
	cluster.Start()
	acknowledged.awaitMore(t, 50)
	stop()
	acknowledged.check(t, cluster.Nodes...)
}

func TestRollingRestartFailsNoWrite(t *testing.T) {
	cluster := harness.NewCluster(t, 3, "").Start()
	var acknowledged ledger
	stop := keepWriting(t, &acknowledged, cluster.Client(), func(err error) { t.Error(err) })
	for _, node := range cluster.Nodes {
		acknowledged.awaitMore(t, 30)
		node.Stop()
		acknowledged.awaitMore(t, 30)
		cluster.Start()
	}
	stop()
	acknowledged.check(t, cluster.Nodes...)
}

const eagerSnapshots = `
server.raft.snapshot-interval: 200ms
keelson.raft.trailing-logs: 2
`

func TestCatchingUpBySnapshot(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, eagerSnapshots+"server.raft.compressor: zstd").Start()
	client := cluster.Client()
	old := must(client.Put(t.Context(), "shop/prod", "a: 1"))(t)
	_, followers := cluster.Roles()
	absent := followers[0]
	absent.Kill()

	var acknowledged ledger
	must(client.Set(t.Context(), "shop/prod", "a", "2"))(t)
	// Whoever leads when the node returns must have dropped the entries that it lacks.
	for _, node := range cluster.Nodes {
		if node != absent {
			acknowledged.writeMany(t, client, 10)
			for before := strings.Count(node.Log(), "took a snapshot"); strings.Count(node.Log(), "took a snapshot") < before+2; {
				acknowledged.writeMany(t, client, 1)
			}
		}
	}

	cluster.Start()
	mentions(t, absent.Log(), "catching up from the leader's snapshot")
	acknowledged.check(t, absent)
	equal(t, "history", must(absent.Client().Get(t.Context(), "shop/prod", sdk.AtVersion(old.Version)))(t).Text, "a: 1")

	absent.Kill()
	cluster.Start()
	acknowledged.check(t, absent)
}

func TestLostQuorum(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	_, followers := cluster.Roles()
	survivor := followers[0]
	must(survivor.Client().Put(t.Context(), "shop/prod", "a: 1"))(t)
	// Each entry records in the log that the one before it was committed.
	must(survivor.Client().Put(t.Context(), "shop/later", "a: 1"))(t)
	impatient := must(sdk.New(sdk.Config{Addresses: []string{survivor.HTTP}, Token: survivor.Token(), RetryFor: 1}))(t)

	cluster.Kill()
	survivor.Start().AwaitLog("msg=listening")
	harness.Eventually(t, "the survivor to serve", func() error {
		_, err := impatient.Render(t.Context(), "shop/prod")
		return err
	})
	equal(t, "applications' view", must(impatient.Render(t.Context(), "shop/prod"))(t).Text, "{\"a\":1}\n")
	mentions(t, fmt.Sprint(survivor.Health()), "503", "out of touch")
	equal(t, "stale header", get(t, survivor, "/v1/config/shop/prod").Header.Get("Keelson-Stale"), "true")
	if _, err := impatient.Put(t.Context(), "shop/prod", "a: 2"); !errors.Is(err, sdk.ErrUnavailable) {
		t.Fatalf("a write without a quorum: %v", err)
	}

	cluster.Start()
	equal(t, "after the return", must(impatient.Get(t.Context(), "shop/prod"))(t).Text, "a: 1")
}

func TestAQuietStreamTellsOfALostQuorum(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	leader, followers := cluster.Roles()
	lines := bufio.NewScanner(openStream(t, followers[0], "doc=a/b"))
	await := func(want string) {
		for lines.Scan() {
			if lines.Text() == want {
				return
			}
		}
		t.Fatalf("the stream ended before %q: %v", want, lines.Err())
	}
	leader.Kill()
	followers[1].Kill()
	await(": stale")
	leader.Start()
	await(": ok")
}

func TestWipedNodeJoinsUnderANewID(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	var acknowledged ledger
	acknowledged.writeMany(t, cluster.Client(), 5)
	before := must(cluster.Client().Cluster(t.Context()))(t)

	wiped := cluster.Nodes[0]
	wiped.Kill()
	if err := os.RemoveAll(filepath.Join(wiped.Dir, "data")); err != nil {
		t.Fatal(err)
	}
	cluster.Start()
	acknowledged.check(t, wiped)

	after := must(wiped.Client().Cluster(t.Context()))(t)
	equal(t, "cluster id", after.ID, before.ID)
	equal(t, "members", len(after.Nodes), 3)
	kept := 0
	for _, node := range after.Nodes {
		if node.Role == "non-voter" {
			t.Errorf("%s was not promoted", node.ID)
		}
		kept += strings.Count(fmt.Sprint(before.Nodes), node.ID)
	}
	equal(t, "ids that stayed", kept, 2)
}

func TestAllNodesReturnOnNewAddresses(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	var acknowledged ledger
	acknowledged.writeMany(t, cluster.Client(), 5)
	cluster.Kill()
	// Two swap their addresses, which is the harder case.
	a, b, c := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	a.Raft, b.Raft, c.Raft, c.HTTP = b.Raft, a.Raft, harness.FreeAddress(), harness.FreeAddress()
	cluster.SharePeers()
	cluster.Start()
	acknowledged.writeMany(t, c.Client(), 5)
	acknowledged.check(t, cluster.Nodes...)
}

func TestACopyOfARunningNodeDoesNotStart(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	original, twin := cluster.Nodes[2], harness.NewNode(t)
	original.Stop()
	succeeds(t, os.CopyFS(filepath.Join(twin.Dir, "data"), os.DirFS(filepath.Join(original.Dir, "data"))))
	original.Start().AwaitHealthy()
	twin.Env, twin.Settings = original.Env, "server.raft.election-timeout-ms: 60000"
	refusesToStart(t, twin, "already running at "+original.Raft)
	for _, node := range must(cluster.Client().Cluster(t.Context()))(t).Nodes {
		equal(t, "a member is at the copy's address", node.RaftAddress == twin.Raft, false)
	}
}

func TestClusterFormsOnlyWithAllOfItsPeers(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "")
	stranger := cluster.Nodes[2]
	stranger.Env = []string{"KEELSON_CLUSTER_SECRET=another secret that is also long enough"}
	for _, node := range cluster.Nodes {
		node.Start()
	}
	for _, node := range cluster.Nodes[:2] {
		harness.Eventually(t, "health to name the stranger", func() error {
			if health := fmt.Sprint(node.Health()); !strings.Contains(health, stranger.Raft+": its KEELSON_CLUSTER_SECRET") {
				return errors.New(health)
			}
			return nil
		})
	}

	stranger.Stop()
	stranger.Env, stranger.Settings = nil, "server.raft.group: other"
	stranger.Start()
	cluster.Nodes[0].AwaitLog("msg=listening")
	stranger.AwaitLog(`server.raft.group is \"default\", not \"other\"`)
	if strings.Contains(cluster.Nodes[0].Log(), "has a cluster") {
		t.Fatal("two of three peers founded a cluster")
	}

	stranger.Stop()
	stranger.Settings = ""
	cluster.Start()
}
