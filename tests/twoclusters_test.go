package tests

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func awaitMention(t *testing.T, text func() string, wanted string) {
	t.Helper()
	harness.Eventually(t, "the words "+wanted, func() error {
		if said := text(); !strings.Contains(said, wanted) {
			return fmt.Errorf("so far there is:\n%s", said)
		}
		return nil
	})
}

// recoverCopy makes a stopped node's data that of a new cluster, on a node whose Raft address the
// old one does not know.
func recoverCopy(t *testing.T, old, next *harness.Node) {
	dataDir := filepath.Join(next.Dir, "data")
	must(0, os.CopyFS(dataDir, os.DirFS(filepath.Join(old.Dir, "data"))))(t)
	harness.NewCLI(t).Run("cluster", "recover", "--data-dir", dataDir)
}

func TestCommandsPassAStrayNode(t *testing.T) {
	t.Parallel()
	node, stray := harness.NewNode(t).Start(), harness.NewNode(t)
	stray.Env = []string{"KEELSON_ADMIN_PASSWORD=the stray node's own"}
	stray.Start().AwaitHealthy()
	node.AwaitHealthy()

	cli := harness.NewCLI(t)
	cli.Stdin = harness.Password
	cli.Run("login", "--addr", stray.HTTP+","+node.HTTP)
	cli.Run("set", "shop/prod", "n", "1")
	equal(t, "variable", cli.Run("run", "shop/prod", "--", "printenv", "N"), "1\n")
	cli.Env = []string{"KEELSON_TOKEN=wrong"}
	mentions(t, cli.Fail("get", "shop/prod"), "not valid for this cluster")
}

func TestClientsDoNotReturnToAReplacedCluster(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name     string
		restores bool
		program  func(testing.TB) string
	}{
		{"recovered", false, harness.Binary},
		{"restored", true, harness.Binary},
		{"recovered from the previous release", false, func(t testing.TB) string { return harness.BinaryAt(t, harness.PreviousRelease) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			testReplacedCluster(t, c.program(t), c.restores)
		})
	}
}

func testReplacedCluster(t *testing.T, oldProgram string, restores bool) {
	old, next := harness.NewNode(t), harness.NewNode(t)
	startOld := func() {
		old.StartProgram(oldProgram, "serve", "--listen", old.HTTP, "--raft-addr", old.Raft).AwaitHealthy()
	}
	startOld()
	token, cli := old.Token(), harness.NewCLI(t)
	cli.Env = []string{"KEELSON_ADDR=" + old.HTTP + "," + next.HTTP, "KEELSON_TOKEN=" + token}
	put := func(node *harness.Node, value string) { cli.Run("set", "shop/prod", "n", value, "--addr", node.HTTP) }
	put(old, "first")
	cli.Run("backup", "all.backup")

	runArgs := []string{"run", "--cache", "cache.json", "shop/prod", "--", "printenv", "N"}
	running := startInBackground(t, cli, "run", "--restart", "shop/prod", "--", "sh", "-c", `trap exit TERM; echo $N`+waiting)
	watching := startInBackground(t, cli, "watch", "shop/prod")
	allShow := func(value string) {
		t.Helper()
		awaitMention(t, running.stdout.String, value)
		awaitMention(t, watching.stdout.String, value)
	}
	allShow("first")
	editor := must(sdk.New(sdk.Config{Addresses: []string{old.HTTP, next.HTTP}, Token: token, RetryFor: time.Millisecond, Logger: slog.New(slog.DiscardHandler)}))(t)
	defer editor.Close()
	must(editor.Get(t.Context(), "shop/prod"))(t)

	old.Stop()
	if restores {
		cli.Run("restore", "all.backup", "--data-dir", filepath.Join(next.Dir, "data"))
	} else {
		recoverCopy(t, old, next)
	}
	next.Start().AwaitHealthy()
	must(editor.Set(t.Context(), "shop/prod", "n", "second"))(t)
	allShow("second")
	equal(t, "a run that fills its cache", cli.Run(runArgs...), "second\n")

	// The old cluster comes back and takes writes, while it is the only one that answers.
	startOld()
	put(old, "stale")
	next.Stop()
	awaitMention(t, running.stderr.String, "has been replaced by a recovery or a restore")
	awaitMention(t, watching.stderr.String, "has been replaced by a recovery or a restore")
	if _, err := editor.Put(t.Context(), "shop/lost", "n: 1"); err == nil {
		t.Error("a write succeeded while only the old cluster ran")
	}
	if _, err := editor.Get(t.Context(), "shop/prod"); !errors.Is(err, sdk.ErrUnavailable) {
		t.Errorf("a read while only the old cluster ran: %v", err)
	}
	mentions(t, cli.Fail("get", "shop/lost", "--addr", old.HTTP), "there is no document")

	// The old cluster is listed first.
	next.Start().AwaitHealthy()
	equal(t, "a run that has its cache", cli.Run(runArgs...), "second\n")
	must(editor.Set(t.Context(), "shop/prod", "n", "third"))(t)
	allShow("third")
	equal(t, "the command's life", running.stdout.String(), "first\nsecond\nthird\n")
	equal(t, "whether the watch showed the old cluster's write", strings.Contains(watching.stdout.String(), "stale"), false)
}

func TestACacheOfTheOldClusterGivesWayWhileItsNodesHang(t *testing.T) {
	t.Parallel()
	old, next := harness.NewNode(t).Start().AwaitHealthy(), harness.NewNode(t)
	cli := old.CLI()
	run := func() string {
		return cli.Run("run", "--addr", next.HTTP+","+old.HTTP, "--cache", "cache.json", "shop/prod", "--", "printenv", "N")
	}
	cli.Run("set", "shop/prod", "n", "1")
	equal(t, "a run that fills its cache", run(), "1\n")
	cli.Run("backup", "all.backup")
	cli.Run("restore", "all.backup", "--data-dir", filepath.Join(next.Dir, "data"))
	old.Signal(syscall.SIGSTOP)
	cli.Run("set", "shop/prod", "n", "2", "--addr", next.Start().AwaitHealthy().HTTP)
	equal(t, "the next run", run(), "2\n")
}

func TestAClientLeavesItsClusterOnlyOnceThatHasLostItsQuorum(t *testing.T) {
	t.Parallel()
	cluster, drill := harness.NewCluster(t, 3, "").Start(), harness.NewNode(t)
	admin, last := cluster.Client(), cluster.Nodes[2]
	must(admin.Put(t.Context(), "shop/prod", "from: first"))(t)
	cli := last.CLI()
	cli.Run("backup", "all.backup")
	cli.Run("restore", "all.backup", "--data-dir", filepath.Join(drill.Dir, "data"))
	must(drill.Start().AwaitHealthy().Client().Put(t.Context(), "shop/prod", "from: restored"))(t)

	client := must(sdk.New(sdk.Config{
		Addresses: []string{cluster.Nodes[0].HTTP, drill.HTTP, last.HTTP}, OnlyAddresses: true,
		Token: last.Token(), RetryFor: harness.Patience, ProbeAfter: 5 * time.Second, Logger: slog.New(slog.DiscardHandler),
	}))(t)
	defer client.Close()
	config := must(client.Subscribe(t.Context(), "shop/prod"))(t)
	from := func() string { return config.String("from", "") }

	// The next address is the restored copy's, but the client's own cluster still works.
	cluster.Nodes[0].Stop()
	must(admin.Put(t.Context(), "shop/prod", "from: second"))(t)
	awaitMention(t, from, "second")

	// The last node goes on serving what it has, without a leader.
	cluster.Nodes[1].Kill()
	awaitMention(t, from, "restored")
}

// In the middle of an upgrade, some nodes of a client's own cluster do not name it, just like those of a replaced one.
func TestAClientOfARestoredClusterUsesItsNodesOfThePreviousRelease(t *testing.T) {
	t.Parallel()
	previous := harness.BinaryAt(t, harness.PreviousRelease)
	upgraded, behind := harness.NewNode(t), harness.NewNode(t)
	startPrevious := func(node *harness.Node, args ...string) {
		node.StartProgram(previous, append([]string{"serve", "--listen", node.HTTP, "--raft-addr", node.Raft}, args...)...).AwaitHealthy()
	}
	startPrevious(upgraded)
	backup := filepath.Join(upgraded.Dir, "all.backup")
	upgraded.CLI().Run("backup", backup)
	upgraded.Stop()
	wipe(t, upgraded)
	must(exec.Command(previous, "restore", backup, "--data-dir", filepath.Join(upgraded.Dir, "data")).CombinedOutput())(t)
	startPrevious(upgraded)
	startPrevious(behind, "--join", upgraded.Raft)
	upgraded.Stop()
	upgraded.Start().AwaitHealthy()
	behind.AwaitHealthy()

	var target atomic.Pointer[harness.Node]
	target.Store(upgraded)
	balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: target.Load().HTTP})
	}})
	defer balancer.Close()
	client := must(sdk.New(sdk.Config{Addresses: []string{balancer.URL}, Token: upgraded.Token(), RetryFor: harness.Patience}))(t)
	defer client.Close()
	must(client.Put(t.Context(), "mixed/prod", "n: 1"))(t)
	target.Store(behind)
	must(client.Put(t.Context(), "mixed/prod", "n: 2"))(t)
	equal(t, "text", must(client.Get(t.Context(), "mixed/prod"))(t).Text, "n: 2")
}
