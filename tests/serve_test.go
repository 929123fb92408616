package tests

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

type reply struct {
	Status int
	Header http.Header
	Body   string
}

func get(t *testing.T, node *harness.Node, path string) reply {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+node.HTTP+path, nil))(t)
	request.SetBasicAuth("admin", harness.Password)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body))(t))}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestFirstStartOfALoneNode(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t)
	node.Env = []string{"KEELSON_ADMIN_PASSWORD=", "KEELSON_CLUSTER_SECRET="}
	node.StartWith("serve", "--listen", node.HTTP).AwaitLog("Then try")
	file := filepath.Join(node.Dir, "data", "admin-password")
	mentions(t, node.Log(), "listening on http://"+node.HTTP, "login --addr "+node.HTTP+" --password-file data/admin-password")
	equal(t, "mode", must(os.Stat(file))(t).Mode().Perm(), 0o600)
	password := strings.TrimSpace(string(must(os.ReadFile(file))(t)))
	if len(password) < 20 || strings.Contains(node.Log(), password) {
		t.Fatal("the password is short, or in the log")
	}

	cli := harness.NewCLI(t)
	mentions(t, cli.Fail("ls", "--addr", node.HTTP), "keelson login")
	cli.Stdin = "wrong\n"
	mentions(t, cli.Fail("login", "--addr", node.HTTP), "wrong user name or password")
	cli.Run("login", "--addr", node.HTTP, "--password-file", file)
	cli.Run("set", "shop/prod.yaml", "db.host", "localhost")

	node.Stop()
	mentions(t, cli.Fail("ls"), node.HTTP, "keelson serve")
	node.StartWith("serve", "--listen", node.HTTP).AwaitHealthy()
	equal(t, "after a restart, with the same login", cli.Run("get", "shop/prod.yaml", "db.host"), "localhost\n")
	equal(t, "greetings", strings.Count(node.Log(), "Then try"), 1)

	other := harness.NewNode(t).Start().AwaitHealthy()
	foreign := must(sdk.New(sdk.Config{Addresses: []string{node.HTTP}, Token: other.Token()}))(t)
	if _, err := foreign.Namespaces(t.Context()); !errors.Is(err, sdk.ErrUnauthenticated) {
		t.Fatalf("another server's token: %v", err)
	}
	cli.Run("logout")
	mentions(t, cli.Fail("ls", "--addr", node.HTTP), "keelson login")
}

func TestSeataStyleSettingsAndTheInitialFile(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "")
	settings := strings.Replace(string(must(os.ReadFile("testdata/seata-style.yml"))(t)), "PEERS", strings.Join(cluster.Nodes[0].Peers, ", "), 1)
	const initial = "# first values\nstore {\n  mode = \"raft\"\n  retries = 3\n}\n"
	for _, node := range cluster.Nodes {
		node.Peers, node.Settings = nil, settings
		node.WriteFile("file.conf", initial)
	}
	client := cluster.Start().Client()

	loaded := must(client.Get(t.Context(), "default/seata.properties"))(t)
	equal(t, "text and format", []string{loaded.Text, loaded.Format}, []string{initial, "hocon"})
	equal(t, "key", must(client.GetKey(t.Context(), "default/seata.properties", "store.retries"))(t), "3")
	equal(t, "times loaded", len(must(client.History(t.Context(), "default/seata.properties"))(t)), 1)
	equal(t, "db.dir is used", exists(filepath.Join(cluster.Nodes[0].Dir, "data", "configStore", "keelson-leveldb")), true)

	must(client.Delete(t.Context(), "default/seata.properties"))(t)
	cluster.Kill()
	cluster.Nodes[1].WriteFile("file.conf", "store.mode = db\n")
	cluster.Start()
	if _, err := client.Get(t.Context(), "default/seata.properties"); !errors.Is(err, sdk.ErrNotFound) {
		t.Fatalf("a deleted initial document after a restart: %v", err)
	}
	for i, node := range cluster.Nodes {
		equal(t, "warns of a different file", strings.Contains(node.Log(), "the initial file differs"), i == 1)
	}
}

func TestTuningSettingsTakeEffect(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t)
	precious := node.WriteFile("store/precious.txt", "mine")
	node.Settings = `
seata:
  config.raft.db: {dir: ` + filepath.Dir(precious) + `, destroyOnShutdown: true}
  server.raft: {reporterEnabled: true, reporterInitialDelay: 100ms, compressor: gzip, sync: false}
`
	var acknowledged ledger
	acknowledged.writeMany(t, node.Start().AwaitHealthy().Client(), 3)
	node.AwaitLog(`msg="raft report" state=Leader`)
	mentions(t, node.Log(), "a power cut can lose")
	equal(t, "entries in db.dir while running", len(must(os.ReadDir(filepath.Dir(precious)))(t)), 2)

	node.Stop()
	equal(t, "entries in db.dir afterwards", len(must(os.ReadDir(filepath.Dir(precious)))(t)), 1)
	equal(t, "the user's own file", exists(precious), true)
	node.Settings = ""
	acknowledged.check(t, node.Start().AwaitHealthy())
}

func TestRefusedStarts(t *testing.T) {
	t.Parallel()
	taken := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer taken.Close()
	for name, c := range map[string]struct {
		prepare func(*harness.Node)
		want    []string
	}{
		"a taken HTTP port": {func(n *harness.Node) { n.HTTP = taken.Addr().String() }, []string{taken.Addr().String(), "already in use", "--listen"}},
		"a taken Raft port": {func(n *harness.Node) { n.Raft = taken.Addr().String() }, []string{"already in use", "--raft-addr"}},
		"an unknown engine": {func(n *harness.Node) { n.Args = []string{"--engine", "levldb"} }, []string{`"levldb"`, "leveldb"}},
		"a misspelt key":    {func(n *harness.Node) { n.Settings = "server:\n  raft:\n    aply-batch: 3\n" }, []string{"line 3", "server.raft.apply-batch"}},
		"broken settings":   {func(n *harness.Node) { n.Settings = "a: 1\nb: [\n" }, []string{"application.yml", "line"}},
		"peers without a secret": {
			func(n *harness.Node) { n.Peers, n.Env = []string{n.Raft}, []string{"KEELSON_CLUSTER_SECRET="} }, []string{"KEELSON_CLUSTER_SECRET", "openssl rand"},
		},
		"a broken initial file": {
			func(n *harness.Node) {
				n.Settings = "config.file.name: first"
				n.WriteFile("first.properties", "a=1\nb=\\u12\n")
			},
			[]string{"first.properties", "line 2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			node := harness.NewNode(t)
			c.prepare(node)
			equal(t, "exit status", node.Start().AwaitExit(), 1)
			mentions(t, node.Log(), c.want...)
			equal(t, "a data folder was made", exists(filepath.Join(node.Dir, "data")), false)
		})
	}
}

func TestRefusedFirstStartsCanBeMended(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t)
	node.Peers, node.Env = []string{node.Raft}, []string{"KEELSON_ADMIN_PASSWORD="}
	equal(t, "without a password", node.Start().AwaitExit(), 1)
	mentions(t, node.Log(), "needs KEELSON_ADMIN_PASSWORD")

	node.Env, node.Settings = nil, "config.file.name: first.yaml"
	equal(t, "without its initial file", node.Start().AwaitExit(), 1)
	mentions(t, node.Log(), "first.yaml", "does not exist")

	node.WriteFile("first.yaml", "a: 1\n")
	equal(t, "key", must(node.Start().AwaitHealthy().Client().GetKey(t.Context(), "default/seata.properties", "a"))(t), "1")
}

func TestALockedDataFolder(t *testing.T) {
	t.Parallel()
	first := harness.NewNode(t).Start().AwaitHealthy()
	var acknowledged ledger
	acknowledged.writeMany(t, first.Client(), 1)
	second := harness.NewNode(t)
	second.Args = []string{"--data-dir", filepath.Join(first.Dir, "data")}
	second.Settings = "config.raft.db.destroy-on-shutdown: true"
	equal(t, "exit status", second.Start().AwaitExit(), 1)
	mentions(t, second.Log(), "the data folder is in use", first.Dir)
	acknowledged.writeMany(t, first.Client(), 1)
	acknowledged.check(t, first)
}

func TestDamagedOrForeignEngineIsRebuilt(t *testing.T) {
	t.Parallel()
	node, other := harness.NewNode(t), harness.NewNode(t)
	node.Settings = eagerSnapshots
	var acknowledged ledger
	acknowledged.writeMany(t, node.Start().AwaitHealthy().Client(), 10)
	node.AwaitLog("took a snapshot")
	node.Stop()
	must(other.Start().AwaitHealthy().Client().Put(t.Context(), "foreign/doc", "a: 1"))(t)
	other.Stop()

	engine := func(of *harness.Node) string { return filepath.Join(of.Dir, "data", "engine", "keelson-leveldb") }
	for _, harm := range []func() error{
		func() error { return errors.Join(os.RemoveAll(engine(node)), os.Rename(engine(other), engine(node))) },
		func() error { return os.WriteFile(filepath.Join(engine(node), "CURRENT"), []byte("nonsense"), 0o600) },
		func() error { return os.RemoveAll(engine(node)) },
	} {
		if err := harm(); err != nil {
			t.Fatal(err)
		}
		client := node.Start().AwaitHealthy().Client()
		acknowledged.writeMany(t, client, 3)
		acknowledged.check(t, node)
		equal(t, "namespaces", must(client.Namespaces(t.Context()))(t), []string{"ledger"})
		node.Stop()
	}
	mentions(t, node.Log(), "belongs to another node")
}

func openStream(t *testing.T, node *harness.Node, query string) io.Reader {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+node.HTTP+"/v1/watch?"+query, nil))(t)
	request.SetBasicAuth("admin", harness.Password)
	request.Header.Set("Accept", "text/event-stream")
	stream := must((&http.Client{Timeout: 2 * time.Minute}).Do(request))(t) //nolint:bodyclose // at the test's end
	t.Cleanup(func() { stream.Body.Close() })
	return stream.Body
}

func TestAStopReleasesWatches(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	stream := openStream(t, node, "doc=a/b")
	node.Stop()
	// A stream that was cut off instead of ended would fail to read.
	mentions(t, string(must(io.ReadAll(stream))(t)), `"reset":true`)
}
