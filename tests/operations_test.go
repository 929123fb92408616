package tests

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// roles maps each member's HTTP address to its role, with a leader counted among the voters.
func roles(t *testing.T, node *harness.Node) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, member := range must(node.Client().Cluster(t.Context()))(t).Nodes {
		found[member.Address] = strings.NewReplacer("leader", "voter", "follower", "voter").Replace(member.Role)
	}
	return found
}

func join(t *testing.T, to *harness.Node, args ...string) *harness.Node {
	node := harness.NewNode(t)
	node.Args, node.Env = append([]string{"--join", to.Raft}, args...), []string{"KEELSON_ADMIN_PASSWORD="}
	return node.Start().AwaitHealthy()
}

func wipe(t *testing.T, node *harness.Node) {
	t.Helper()
	if err := os.RemoveAll(filepath.Join(node.Dir, "data")); err != nil {
		t.Fatal(err)
	}
}

func TestGrowingAndShrinkingACluster(t *testing.T) {
	t.Parallel()
	first := harness.NewNode(t).Start().AwaitHealthy()
	var acknowledged ledger
	acknowledged.writeMany(t, first.Client(), 5)
	cli := first.CLI()
	mentions(t, cli.Fail("cluster", "remove", first.HTTP), "no quorum")
	mentions(t, cli.Fail("cluster", "transfer"), "no other voter")

	second := join(t, first)
	third, replica := join(t, second), join(t, first, "--non-voter")
	equal(t, "roles", roles(t, replica), map[string]string{first.HTTP: "voter", second.HTTP: "voter", third.HTTP: "voter", replica.HTTP: "non-voter"})
	acknowledged.writeMany(t, replica.Client(), 5)
	mentions(t, cli.Fail("cluster", "transfer", replica.HTTP), "no vote")
	mentions(t, cli.Fail("cluster", "remove", "nosuchnode"), "no node")

	cli.Run("cluster", "transfer", "http://"+third.HTTP)
	cli.Run("cluster", "transfer", second.Raft)
	mentions(t, second.Log(), "isThisNode=true")

	third.Kill()
	mentions(t, cli.Fail("cluster", "remove", second.HTTP), "1 of 2 voters")
	cli.Run("cluster", "promote", replica.HTTP)
	cli.Run("cluster", "remove", third.HTTP)
	equal(t, "a node that was removed while down", third.Start().AwaitExit(), 1)
	mentions(t, third.Log(), "has been removed")

	cli.Run("cluster", "remove", second.HTTP, "--addr", second.HTTP)
	equal(t, "a node that removed itself", second.AwaitExit(), 1)
	equal(t, "its next start", second.Start().AwaitExit(), 1)
	equal(t, "roles", roles(t, first), map[string]string{first.HTTP: "voter", replica.HTTP: "voter"})

	wipe(t, second)
	acknowledged.check(t, first, replica, second.Start().AwaitHealthy())
	audit := cli.Run("audit")
	equal(t, "audited removals and transfers", []int{strings.Count(audit, "cluster.remove"), strings.Count(audit, "cluster.transfer")}, []int{1, 2})
	mentions(t, cli.Run("cluster", "verify"), "ok")
}

func TestAWipedFounderWithoutPeersStartsNoSecondCluster(t *testing.T) {
	t.Parallel()
	founder := harness.NewNode(t).Start().AwaitHealthy()
	others := []*harness.Node{join(t, founder), join(t, founder)}
	var acknowledged ledger
	acknowledged.writeMany(t, founder.Client(), 3)
	cluster := must(founder.Client().Cluster(t.Context()))(t).ID
	founder.Kill()
	acknowledged.writeMany(t, others[0].Client(), 3)

	// The founder listens for a moment only, which a loaded leader may miss.
	harness.Eventually(t, "the founder to be found", func() error {
		founder.Kill()
		wipe(t, founder)
		founder.Start()
		harness.Eventually(t, "the founder to rejoin, or to be fenced", func() error {
			if !founder.Running() || inCluster(t, founder, cluster) {
				return nil
			}
			return errors.New("it has done neither")
		})
		if !founder.Running() {
			return errors.New("it was fenced")
		}
		return nil
	})
	acknowledged.check(t, founder)
	equal(t, "roles", roles(t, founder), map[string]string{founder.HTTP: "voter", others[0].HTTP: "voter", others[1].HTTP: "voter"})
}

func TestSeataChangesTheVoters(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	a, b, c := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	d := join(t, a, "--non-voter")
	change := func(addresses ...string) string {
		form := url.Values{"raftClusterStr": {strings.Join(addresses, ",")}, "access_token": {a.Token()}}
		response, err := http.PostForm("http://"+a.HTTP+"/metadata/v1/changeConfigCluster", form)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		var body bytes.Buffer
		must(body.ReadFrom(response.Body))(t)
		return body.String()
	}
	mentions(t, change(a.Raft, b.Raft, "127.0.0.1:1"), `"success":false`, "--join")
	equal(t, "answer", change(a.Raft, b.Raft, d.Raft), `{"code":"200","message":"success","success":true}`+"\n")
	equal(t, "roles", roles(t, a), map[string]string{a.HTTP: "voter", b.HTTP: "voter", d.HTTP: "voter"})
	equal(t, "the node left out", c.AwaitExit(), 1)
}

func TestHostNamesAsPeers(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "")
	for _, node := range cluster.Nodes {
		node.Peers = strings.Split(strings.ReplaceAll(strings.Join(node.Peers, ","), "127.0.0.1", "localhost"), ",")
	}
	var acknowledged ledger
	acknowledged.writeMany(t, cluster.Start().Client(), 3)
	acknowledged.check(t, cluster.Nodes...)
}

func TestANodeOfAnotherClusterIsRefused(t *testing.T) {
	t.Parallel()
	ours, stranger := harness.NewNode(t).Start(), harness.NewNode(t).Start()
	ours.AwaitHealthy()
	stranger.AwaitHealthy().Stop()
	stranger.Args = []string{"--join", ours.Raft}
	equal(t, "exit status", stranger.Start().AwaitExit(), 1)
	mentions(t, stranger.Log(), "another cluster", "documents number 0", "To keep this one, stop the other's nodes")
	equal(t, "members", len(roles(t, ours)), 1)

	stranger.Args, stranger.Settings = nil, "server.raft.group: other"
	equal(t, "under another group", stranger.Start().AwaitExit(), 1)
	mentions(t, stranger.Log(), `belongs to server.raft.group "default"`)
}

func TestAKilledLeaderIsReplacedWithoutATimeOut(t *testing.T) {
	cluster := harness.NewCluster(t, 3, "").Start()
	leader, followers := cluster.Roles()
	leader.Kill()
	var acknowledged ledger
	acknowledged.writeMany(t, followers[0].Client(), 1)
	cluster.Start()
	// A loaded machine may be too slow for the short cut once, but not every time.
	for range 10 {
		if strings.Contains(cluster.Nodes[0].Log()+cluster.Nodes[1].Log()+cluster.Nodes[2].Log(), "the leader is gone; standing") {
			return
		}
		leader, followers = cluster.Roles()
		leader.Kill()
		acknowledged.writeMany(t, followers[0].Client(), 1)
		cluster.Start()
	}
	t.Fatal("no follower ever stood on seeing the leader's connections reset")
}

func TestAPausedFollowerThatMissedTheLogWakesItsWatchers(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, eagerSnapshots).Start()
	leader, followers := cluster.Roles()
	client, cutOff := leader.Client(), followers[0]
	next := watch(t, cutOff.Client(), sdk.Selection{Docs: []string{"shop/prod"}})
	next()
	cutOff.Signal(syscall.SIGSTOP)
	var acknowledged ledger
	compact := func() {
		for _, node := range []*harness.Node{leader, followers[1]} {
			for before := strings.Count(node.Log(), "took a snapshot"); strings.Count(node.Log(), "took a snapshot") < before+2; {
				acknowledged.writeMany(t, client, 1)
			}
		}
	}
	// Until the log has lost the follower's place, entries can still gather in its socket.
	acknowledged.writeMany(t, client, 20)
	compact()
	must(client.Put(t.Context(), "shop/prod", "a: 1"))(t)
	compact()
	cutOff.Signal(syscall.SIGCONT)
	equal(t, "content", next().Changes[0].Content, "a: 1")
	cutOff.AwaitLog("catching up from the leader's snapshot")
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	client, cli := node.Client(), node.CLI()
	first := must(client.Put(t.Context(), "shop/prod", "n: 1", sdk.Message("the first")))(t)
	must(client.Put(t.Context(), "shop/prod", "n: 2"))(t)
	must(client.SetRule(t.Context(), "shop/prod", sdk.Rule{Public: true}))(t)
	token := must(client.CreateToken(t.Context(), sdk.Token{Name: "app", Grant: sdk.Grant{Role: "reader", Scopes: []string{"shop"}}}))(t)
	writeFiles(t, cli.Dir, map[string]string{"notes.txt": "mine"})
	mentions(t, cli.Fail("backup", "notes.txt"), "not a backup")
	cli.Run("backup", "all.backup")
	cli.Run("backup", "all.backup")
	file := filepath.Join(cli.Dir, "all.backup")
	equal(t, "mode", must(os.Stat(file))(t).Mode().Perm(), 0o600)

	must(client.Put(t.Context(), "shop/prod", "n: 3"))(t)
	held := must(client.Put(t.Context(), "shop/later", "n: 4"))(t).Version
	next := watch(t, must(sdk.New(sdk.Config{Addresses: []string{node.HTTP}, Token: token.Secret}))(t), sdk.Selection{Docs: []string{"shop/*"}})
	equal(t, "documents before", len(next().Changes), 2)
	node.Kill()

	dataDir, whole := filepath.Join(node.Dir, "data"), string(must(os.ReadFile(file))(t))
	mentions(t, cli.Fail("restore", file, "--data-dir", dataDir), "not an empty folder")
	wipe(t, node)
	flipped := []byte(whole)
	flipped[len(flipped)/2] ^= 1
	writeFiles(t, cli.Dir, map[string]string{"cut.backup": whole[:len(whole)-3], "flipped.backup": string(flipped), "other.backup": "hello"})
	for _, damaged := range []string{"cut.backup", "flipped.backup", "other.backup"} {
		mentions(t, cli.Fail("restore", damaged, "--data-dir", dataDir), "cannot restore "+damaged)
		equal(t, "a refused restore left something", exists(dataDir), false)
	}
	cli.Run("restore", file, "--data-dir", dataDir)
	node.Args = []string{"--engine", "ristretto"}
	node.Start().AwaitHealthy()

	update := next()
	equal(t, "what a connected client converges on", []any{update.Reset, len(update.Changes), update.Changes[0].Content}, []any{true, 1, "n: 2"})
	for _, doc := range []string{"prod", "later"} {
		var version uint64
		body := get(t, node, "/metadata/v1/config/getAll?namespace=shop&dataId="+doc).Body
		if _, err := fmt.Sscanf(body[strings.Index(body, `"version"`):], `"version":%d`, &version); err != nil || version <= held || version >= 1<<53 {
			t.Fatalf("a Seata client that holds %d would not take %s", held, body)
		}
	}
	equal(t, "history", must(client.Get(t.Context(), "shop/prod", sdk.AtVersion(first.Version)))(t).Text, "n: 1")
	equal(t, "rule", must(client.Rule(t.Context(), "shop/prod"))(t).Public, true)
	mentions(t, cli.Run("history", "shop/prod"), "Restored from a backup", "the first")
	equal(t, "a node that joins", must(join(t, node).Client().Get(t.Context(), "shop/prod"))(t).Text, "n: 2")
	cli.Run("cluster", "verify")
}

// overwrite changes the first place where a marker stands in the files that match a pattern.
func overwrite(t *testing.T, pattern, marker, replacement string) {
	t.Helper()
	for _, path := range must(filepath.Glob(pattern))(t) {
		if at := bytes.Index(must(os.ReadFile(path))(t), []byte(marker)); at >= 0 {
			file := must(os.OpenFile(path, os.O_WRONLY, 0))(t)
			must(file.WriteAt([]byte(replacement), int64(at)))(t)
			if err := file.Close(); err != nil {
				t.Fatal(err)
			}
			return
		}
	}
	t.Fatalf("%q is in none of %s", marker, pattern)
}

func TestADamagedLogIsReportedAndNeverServed(t *testing.T) {
	t.Parallel()
	for name, replacement := range map[string]string{"a changed value": "n: 666", "a lost tail": strings.Repeat("\x00", 4096)} {
		t.Run(name, func(t *testing.T) {
			node := harness.NewNode(t).Start().AwaitHealthy()
			must(node.Client().Put(t.Context(), "shop/prod", "n: 123"))(t)
			var acknowledged ledger
			acknowledged.writeMany(t, node.Client(), 3)
			node.Stop()
			overwrite(t, node.Dir+"/data/raft/log/*.wal", "n: 123", replacement)
			equal(t, "exit status", node.Start().AwaitExit(), 1)
			mentions(t, node.Log(), filepath.Join("data", "raft", "log"), "damaged", "restore a backup")
		})
	}
}

func TestLosingPartOfTheRaftFolderDestroysNothing(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	var acknowledged ledger
	acknowledged.writeMany(t, node.Client(), 3)
	node.Stop()
	move := func(from, to string) {
		if err := os.Rename(filepath.Join(node.Dir, from), filepath.Join(node.Dir, to)); err != nil {
			t.Fatal(err)
		}
	}
	move("data/raft/log/wal-meta.db", "list")
	equal(t, "without the list of segments", node.Start().AwaitExit(), 1)
	mentions(t, node.Log(), "wal-meta.db is missing")
	move("list", "data/raft/log/wal-meta.db")
	acknowledged.check(t, node.Start().AwaitHealthy())
}

func TestADamagedSnapshot(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t)
	node.Settings = eagerSnapshots
	var acknowledged ledger
	acknowledged.writeMany(t, node.Start().AwaitHealthy().Client(), 10)
	node.AwaitLog("took a snapshot")
	node.Stop()
	node.Settings = ""
	cli := node.Start().AwaitHealthy().CLI()
	damage := func() { overwrite(t, node.Dir+"/data/raft/snapshots/*/state.bin", "keelson snapshot", "KEELSON") }

	damage()
	mentions(t, cli.Try("cluster", "verify").Stdout, "snapshots", "damaged")
	harness.Eventually(t, "a new snapshot to replace it", func() error {
		if output := cli.Try("cluster", "verify"); output.Status != 0 {
			return errors.New(output.Stdout)
		}
		return nil
	})
	acknowledged.check(t, node)

	node.Stop()
	damage()
	node.Args = []string{"--engine", "ristretto"}
	equal(t, "with no engine to fall back on", node.Start().AwaitExit(), 1)
	mentions(t, node.Log(), filepath.Join("data", "raft", "snapshots"), "restore a backup")
	node.Args = nil
	acknowledged.check(t, node.Start().AwaitHealthy())
}

func TestMetricsAndProfiles(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t)
	node.Args, node.Settings = []string{"--engine", "plugin:leveldb"}, "keelson.limits.watches: 1"
	must(node.Start().AwaitHealthy().Client().Put(t.Context(), "confidential/prod", "a: 1"))(t)
	watch(t, node.Client(), sdk.Selection{Docs: []string{"confidential/prod"}})()
	equal(t, "a watch past the limit", get(t, node, "/v1/watch?doc=a/b").Status, 429)
	if err := pluginOf(t, node, 0).Kill(); err != nil {
		t.Fatal(err)
	}
	node.AwaitLog("storage has recovered")

	exposed := get(t, node, "/metrics").Body
	mentions(t, exposed, "keelson_documents 1\n", "keelson_watches 1\n", "keelson_raft_leader 1\n", "keelson_engine_restarts_total 1\n",
		`keelson_engine_info{engine="leveldb"} 1`, "# TYPE keelson_http_request_duration_seconds histogram",
		`keelson_http_request_duration_seconds_count{method="PUT",route="/v1/docs/:ns/:id",status="200"} 1`)
	equal(t, "a document's name shows", strings.Contains(exposed, "confidential"), false)
	mentions(t, get(t, node, "/debug/pprof/goroutine?debug=1").Body, "goroutine profile")
}

func TestLivenessIsApartFromReadiness(t *testing.T) {
	t.Parallel()
	waiting := harness.NewCluster(t, 3, "").Nodes[0].Start()
	waiting.AwaitLog("waiting for the other nodes")
	equal(t, "statuses", []int{get(t, waiting, "/v1/health/live").Status, get(t, waiting, "/v1/health").Status}, []int{200, 503})
}
