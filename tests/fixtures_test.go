package tests

import (
	"archive/zip"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// Each folder testdata/format-N holds what a release stored. Never rewrite one: add the next, with
// go test ./tests -run Fixtures -write-fixture testdata/format-N
var writeFixture = flag.String("write-fixture", "", "`folder` to write a data folder and a backup to")

const (
	fixtureSecret = "the-fixture's-token"
	fixtureText   = "# 说明\r\ndb { host = h2 }\r\n"
)

// storeFixture leaves a snapshot, and after it log entries of every compressor.
func storeFixture(t *testing.T, dir string) {
	node := harness.NewNode(t)
	node.Settings = eagerSnapshots
	cli := node.Start().AwaitHealthy().CLI()
	cli.Stdin = "# 说明\r\ndb { host = h1 }\r\n"
	cli.Run("put", "shop/prod.properties", "-", "--format", "hocon", "-m", "the first")
	cli.Run("set", "shop/gone", "a", "1")
	cli.Stdin = fixtureSecret
	cli.Run("token", "create", "app", "reader=shop", "--secret-file", "-")
	for must(filepath.Glob(node.Dir+"/data/raft/snapshots/*[0-9]"))(t) == nil {
		cli.Run("set", "shop/filler", "a", "1")
	}
	for compressor, command := range [][]string{
		{"set", "shop/prod.properties", "db.host", "h2"}, {"rm", "shop/gone"}, {"access", "shop/prod.properties", "--public", "--allow", "localhost"},
	} {
		node.Stop()
		node.Settings = "server.raft.compressor: " + []string{"none", "gzip", "zstd"}[compressor]
		node.Start().AwaitHealthy()
		cli.Run(command...)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	cli.Run("backup", must(filepath.Abs(filepath.Join(dir, "backup")))(t))
	node.Stop()
	file := must(os.Create(filepath.Join(dir, "data.zip")))(t)
	archive := zip.NewWriter(file)
	if err := errors.Join(archive.AddFS(os.DirFS(filepath.Join(node.Dir, "data"))), archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
}

func checkFixture(t *testing.T, node *harness.Node) {
	client := node.Start().AwaitHealthy().Client()
	app := must(sdk.New(sdk.Config{Addresses: []string{node.HTTP}, Token: fixtureSecret}))(t)
	doc := must(app.Get(t.Context(), "shop/prod.properties"))(t)
	equal(t, "document", []string{doc.Text, doc.Format}, []string{fixtureText, "hocon"})
	equal(t, "rule", must(client.Rule(t.Context(), "shop/prod.properties"))(t), sdk.Rule{Public: true, Allow: []string{"localhost"}})

	versions := must(client.History(t.Context(), "shop/prod.properties"))(t)
	oldest := versions[len(versions)-1]
	equal(t, "oldest version", []string{oldest.Author, oldest.Message}, []string{"admin", "the first"})
	equal(t, "its value", must(client.GetKey(t.Context(), "shop/prod.properties", "db.host", sdk.AtVersion(oldest.Version)))(t), "h1")
	equal(t, "a deletion", must(client.History(t.Context(), "shop/gone"))(t)[0].Deleted, true)
	equal(t, "audit events", len(must(client.Audit(t.Context(), 0))(t)), 3)
	must(client.Put(t.Context(), "shop/new", "a: 1"))(t)
	equal(t, "verified", must(client.Verify(t.Context()))(t).OK, true)
}

func TestFixturesOfEveryFormatOpen(t *testing.T) {
	t.Parallel()
	if *writeFixture != "" {
		storeFixture(t, *writeFixture)
	}
	fixtures := must(filepath.Glob("testdata/format-*"))(t)
	equal(t, "there are fixtures", len(fixtures) > 0, true)
	for _, fixture := range fixtures {
		// Ristretto starts empty, so it reads the snapshot and the log.
		for _, engine := range []string{"leveldb", "ristretto"} {
			t.Run(filepath.Base(fixture)+" on "+engine, func(t *testing.T) {
				node, archive := harness.NewNode(t), must(zip.OpenReader(filepath.Join(fixture, "data.zip")))(t)
				if err := errors.Join(os.CopyFS(filepath.Join(node.Dir, "data"), archive), archive.Close()); err != nil {
					t.Fatal(err)
				}
				node.Args = []string{"--engine", engine}
				checkFixture(t, node)
			})
		}
		t.Run(filepath.Base(fixture)+" backup", func(t *testing.T) {
			node := harness.NewNode(t)
			harness.NewCLI(t).Run("restore", must(filepath.Abs(filepath.Join(fixture, "backup")))(t), "--data-dir", filepath.Join(node.Dir, "data"))
			checkFixture(t, node)
		})
	}
}
