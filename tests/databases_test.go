package tests

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/engines/sql/postgres"
	"github.com/keelson-config/keelson/internal/testkit/dbserver"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// The start of the password, which reads the same escaped or not.
var dbSecret = dbserver.Password[:4]

// TestDatabases gives each server's tests one after the other, since some stop it.
func TestDatabases(t *testing.T) {
	for _, kind := range []dbserver.Kind{dbserver.MongoDB, dbserver.Postgres, dbserver.MariaDB, dbserver.MySQL} {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			server := dbserver.For(t, kind)
			run := func(name string, test func(*testing.T, *dbserver.Server)) {
				if !t.Run(name, func(t *testing.T) { test(t, server) }) {
					t.FailNow() // the server may be down
				}
			}
			run("conformance", func(t *testing.T, server *dbserver.Server) { passesEngineTest(t, server.Engine, server.URL()) })
			run("claims", testClaims)
			run("wrong password", testWrongPassword)
			if kind.CanDump() {
				run("dump", testRestoreBetweenTwoWrites)
			}
			if kind.Name != "mysql" { // MariaDB stands for it
				run("outages", testOutages)
			}
			if kind.Name == "mongodb" {
				run("abandoned transaction", testAnAbandonedTransactionIsEnded)
			}
			if kind.Name == "postgres" {
				run("linked, for the race detector", func(t *testing.T, server *dbserver.Server) {
					enginetest.RunTarget(t, enginetest.Target{Provider: postgres.Provider, URL: server.URL(), Options: map[string]string{"timeout": "2m"}})
				})
				run("folders", testFoldersKeepToTheirOwnRows)
				run("rebuild", testRebuildFromADatabase)
				run("half erased", testErasingIsFinishedByTheNextProcess)
				run("bench", testBenchHasTheDatabase)
			}
			run("impatient callers", testImpatientCallers)
			run("silence at commit", testSilenceAtCommit)
			run("silence at rollback", testSilenceAtRollback)
			run("silence anywhere", testSilenceAnywhere)
			run("private authority", testPrivateAuthority)
		})
	}
}

// The only test that CI may skip: see tests/report.
func TestOracle(t *testing.T) {
	url := os.Getenv("KEELSON_TEST_ORACLE_URL")
	if url == "" {
		t.Skip("needs an Oracle server: put its URL in KEELSON_TEST_ORACLE_URL")
	}
	passesEngineTest(t, "oracle", url)
}

func passesEngineTest(t *testing.T, engine, url string) {
	cli := harness.NewCLI(t)
	// A socket's path must be short, and a subtest's folder is not.
	cli.Env = []string{"KEELSON_DB_URL=" + url, "TMPDIR=" + os.TempDir()}
	if output := cli.Try("engine", "test", engine, "--plugin-dir", harness.DatabasePlugins(t), "--timeout", "3m", "-o", "timeout=2m"); output.Status != 0 {
		t.Fatal(output.Stdout, output.Stderr)
	}
}

func testBenchHasTheDatabase(t *testing.T, server *dbserver.Server) {
	plugins := t.TempDir()
	for _, name := range []string{"keelson-engine-postgres", "keelson-engine-oracle"} {
		succeeds(t, os.Symlink(filepath.Join(harness.DatabasePlugins(t), name), filepath.Join(plugins, name)))
	}
	cli, before := harness.NewCLI(t), copiesIn(t, server)
	cli.Env = []string{"URL=" + server.URL(), "TMPDIR=" + os.TempDir()}
	output := cli.Try("engine", "bench", "--plugin-dir", plugins, "--url-env", "postgres=URL", "--scale", "0.002", "--timeout", "3m")
	mentions(t, output.Stderr, "plugin:oracle is left out")
	mentions(t, output.Stdout, "plugin:postgres")
	equal(t, "status", output.Status, 0)
	equal(t, "copies", copiesIn(t, server), before)
}

func TestDriversStayOutOfTheMainBinary(t *testing.T) {
	t.Parallel()
	drivers := map[string]string{
		"postgres": "github.com/jackc/pgx", "mysql": "github.com/go-sql-driver/mysql",
		"oracle": "github.com/sijms/go-ora", "mongodb": "go.mongodb.org/mongo-driver",
	}
	for engine, module := range drivers {
		for program := range drivers {
			linked := strings.Contains(must(buildinfo.ReadFile(harness.DatabasePlugins(t)+"/keelson-engine-"+program))(t).String(), module)
			equal(t, module+" in the plugin "+program, linked, program == engine)
		}
	}
	// Gin has MongoDB's BSON package, so it is packages that count here.
	packages := string(must(exec.Command("go", "list", "-deps", "../cmd/keelson").Output())(t))
	drivers["mongodb"] += "/v2/mongo"
	for _, driver := range drivers {
		equal(t, driver+" in keelson", strings.Contains(packages, driver), false)
	}
}

func succeeds(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onDatabase also requires that the node never prints the password.
func onDatabase(t *testing.T, node *harness.Node, engine, url string) *harness.Node {
	node.Args, node.Env = []string{"--engine", engine, "--plugin-dir", harness.DatabasePlugins(t)}, []string{"KEELSON_DB_URL=" + url}
	t.Cleanup(func() { equal(t, "the password in the log", strings.Contains(node.Log(), dbSecret), false) })
	return node
}

func refusesToStart(t *testing.T, node *harness.Node, reasons ...string) {
	t.Helper()
	equal(t, "status", node.Start().AwaitExit(), 1)
	mentions(t, node.Log(), reasons...)
}

func testWrongPassword(t *testing.T, server *dbserver.Server) {
	url := strings.Replace(server.URL(), dbSecret, dbSecret+"-wrong", 1)
	refusesToStart(t, onDatabase(t, harness.NewNode(t), server.Engine, url), "refuses this node", "password")
}

func TestStandaloneMongoDBIsToldSo(t *testing.T) {
	t.Parallel()
	server := dbserver.For(t, dbserver.StandaloneMongoDB)
	refusesToStart(t, onDatabase(t, harness.NewNode(t), "mongodb", server.URL()), "standalone", "--replSet")
}

func TestANewNodeDoesNotStartWithoutItsDatabase(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"postgres", "mysql", "mongodb", "oracle"} {
		node := onDatabase(t, harness.NewNode(t), engine, engine+"://keelson:"+dbSecret+"@"+harness.FreeAddress()+"/shop")
		node.Settings = "config.raft.db.options.timeout: 1s"
		refusesToStart(t, node, "the database")
	}
}

func awaitComplaint(t *testing.T, nodes []*harness.Node, reason string) {
	t.Helper()
	for _, node := range nodes {
		harness.Eventually(t, "health to say "+reason, func() error {
			answer := fmt.Sprint(node.Health())
			equal(t, "the password in "+answer, strings.Contains(answer, dbSecret), false)
			if !strings.Contains(answer, reason) {
				return errors.New(answer)
			}
			return nil
		})
	}
}

func testOutages(t *testing.T, server *dbserver.Server) {
	cluster := harness.NewCluster(t, 3, "server.raft.snapshot-interval: 3")
	for _, node := range cluster.Nodes {
		onDatabase(t, node, server.Engine, server.URL())
	}
	client := cluster.Start().Client()
	must(client.Set(t.Context(), "app/prod.yaml", "pool", "7"))(t)
	for _, node := range cluster.Nodes {
		must(node.Client().Get(t.Context(), "app/prod.yaml"))(t)
	}
	nextUpdate := watch(t, cluster.Nodes[0].Client(), sdk.Selection{Docs: []string{"app/*"}})
	nextUpdate()

	var acknowledged ledger
	stop := keepBusy(t, cluster, &acknowledged)
	defer stop()
	outage := func(begin, end func() error, reason string) {
		t.Helper()
		acknowledged.awaitMore(t, 20)
		succeeds(t, begin())
		awaitComplaint(t, cluster.Nodes, reason)
		succeeds(t, end())
		cluster.Start()
	}
	outage(server.Stop, func() error { return errors.Join(server.CopyFiles(), server.Start()) }, "the database")
	outage(server.Hang, server.Resume, "the database did not answer")
	outage(server.Stop, func() error { return errors.Join(server.RestoreFiles(), server.Start()) }, "the database")
	acknowledged.awaitMore(t, 20)
	stop()
	changed := must(client.Set(t.Context(), "app/other.yaml", "pool", "8"))(t)
	equal(t, "the version that a watch from before the outages sees", nextUpdate().Changes[0].Version, changed.Version)
	acknowledged.check(t, cluster.Nodes...)
	// Each node reads all of its rows, history included, against the cluster's checksum.
	cluster.Nodes[0].CLI().Run("cluster", "verify")

	succeeds(t, server.Stop())
	cluster.Kill()
	for _, node := range cluster.Nodes {
		node.Start()
	}
	awaitComplaint(t, cluster.Nodes, "the database")
	for _, node := range cluster.Nodes {
		harness.Eventually(t, "a node that started without its database to serve", func() error {
			if answer := get(t, node, "/v1/config/app/prod?key=pool"); answer.Body != "7\n" || answer.Header.Get("Keelson-Stale") == "" {
				return fmt.Errorf("%+v", answer)
			}
			return nil
		})
	}
	succeeds(t, server.Start())
	acknowledged.writeMany(t, cluster.Start().Client(), 3)
	acknowledged.check(t, cluster.Nodes...)
	cluster.Nodes[0].CLI().Run("cluster", "verify")
	processes := string(must(exec.Command("ps", "-A", "-ww", "-o", "args=").Output())(t))
	equal(t, "the URL in the process list", strings.Contains(processes, "@"+server.Address), false)
}

// keepBusy writes through each node, and reads from it as an application does, with no retry.
func keepBusy(t *testing.T, cluster *harness.Cluster, acknowledged *ledger) (stop func()) {
	working, cancel := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	repeat := func(step func() error) {
		workers.Go(func() {
			for working.Err() == nil {
				if err := step(); err != nil {
					t.Error(err)
					return
				}
				select {
				case <-working.Done():
				case <-time.After(20 * time.Millisecond): // to leave the servers some of the machine
				}
			}
		})
	}
	for i, node := range cluster.Nodes {
		client, random, token := node.Client(), rand.New(rand.NewPCG(1, uint64(i))), node.Token()
		repeat(func() error {
			return errors.Join(randomWrite(t.Context(), client, random), acknowledged.write(t, client))
		})
		request := must(http.NewRequest(http.MethodGet, "http://"+node.HTTP+"/v1/config/app/prod?key=pool", nil))(t)
		request.Header.Set("Authorization", "Bearer "+token)
		repeat(func() error {
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if body, _ := io.ReadAll(response.Body); string(body) != "7\n" {
				return fmt.Errorf("an application read %s: %s", response.Status, body)
			}
			return nil
		})
	}
	return func() {
		cancel()
		workers.Wait()
	}
}

// copiesIn counts the rows of each copy.
func copiesIn(t *testing.T, server *dbserver.Server) map[string]int {
	db := must(server.ConnectSQL())(t)
	defer db.Close()
	rows, copies := must(db.Query("SELECT node, count(*) FROM keelson_rows GROUP BY node"))(t), map[string]int{}
	for rows.Next() {
		var name string
		var count int
		succeeds(t, rows.Scan(&name, &count))
		copies[name] = count
	}
	succeeds(t, rows.Err())
	return copies
}

func testFoldersKeepToTheirOwnRows(t *testing.T, server *dbserver.Server) {
	newNode := func() *harness.Node { return onDatabase(t, harness.NewNode(t), server.Engine, server.URL()) }
	data := func(node *harness.Node) string { return filepath.Join(node.Dir, "data") }
	original, duplicate := newNode(), newNode()
	var acknowledged, others ledger
	acknowledged.writeMany(t, original.Start().AwaitHealthy().Client(), 5)
	id := must(original.Client().Cluster(t.Context()))(t).Leader
	original.Stop()
	succeeds(t, os.CopyFS(data(duplicate), os.DirFS(data(original))))

	original.Start().AwaitHealthy()
	refusesToStart(t, duplicate, "the copy "+id, "in use")
	acknowledged.writeMany(t, original.Client(), 5)
	original.Stop()
	rows := copiesIn(t, server)[id]
	equal(t, "the node has rows under its id", rows > 10, true)

	// A second cluster, made from the duplicate, and then a node whose data folder was emptied.
	harness.NewCLI(t).Run("cluster", "recover", "--data-dir", data(duplicate))
	others.writeMany(t, duplicate.Start().AwaitHealthy().Client(), 1)
	duplicate.Stop()
	wipe(t, duplicate)
	duplicate.Settings = "config.raft.db.destroy-on-shutdown: true"
	before := copiesIn(t, server)
	equal(t, "documents", len(must(duplicate.Start().AwaitHealthy().Client().Documents(t.Context(), "ledger"))(t)), 0)
	duplicate.Stop()
	equal(t, "copies", copiesIn(t, server), before)
	equal(t, "the first node's rows", before[id], rows)

	// An operator removes the copy of a node that is not gone after all.
	original.Start().AwaitHealthy()
	db := must(server.ConnectSQL())(t)
	defer db.Close()
	must(db.Exec("DELETE FROM keelson_rows WHERE node = $1", id))(t)
	original.AwaitLog("storage has recovered")
	acknowledged.check(t, original.AwaitHealthy())
	original.CLI().Run("cluster", "verify")
}
