package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/dbserver"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func copyFolder(t *testing.T, from string) (copied string) {
	t.Helper()
	copied = filepath.Join(t.TempDir(), "copy")
	succeeds(t, os.CopyFS(copied, os.DirFS(from)))
	return copied
}

func replaceFolder(t *testing.T, dir, with string) {
	t.Helper()
	succeeds(t, os.RemoveAll(dir))
	succeeds(t, os.Rename(with, dir))
}

func TestALoneNodeWithoutItsRaftFolderRefusesToStartAndIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spoil func(t *testing.T, raftDir, older string)
		says  string
	}{
		"lost":  {func(t *testing.T, raftDir, _ string) { succeeds(t, os.RemoveAll(raftDir)) }, "is missing or empty"},
		"older": {replaceFolder, "is older than the engine"},
		"older, and recovered by mistake": {func(t *testing.T, raftDir, older string) {
			replaceFolder(t, raftDir, older)
			// Each recovery adds two entries, so the log is now longer than the engine's.
			for range 3 {
				harness.NewCLI(t).Run("cluster", "recover", "--data-dir", filepath.Dir(raftDir))
			}
		}, "is older than the engine"},
		"damaged log": {func(t *testing.T, raftDir, _ string) {
			overwrite(t, raftDir+"/log/*.wal", "n: 1", "n: 6")
		}, "damaged"},
		"empty list of segments": {func(t *testing.T, raftDir, _ string) {
			succeeds(t, os.Truncate(raftDir+"/log/wal-meta.db", 0))
		}, "wal-meta.db"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := harness.NewNode(t).Start().AwaitHealthy()
			raftDir, cli := filepath.Join(dataDirOf(node), "raft"), node.CLI()
			first := must(node.Client().Put(t.Context(), "shop/prod", "n: 1"))(t)
			node.Stop()
			older := copyFolder(t, raftDir)
			last := must(node.Start().AwaitHealthy().Client().Put(t.Context(), "shop/prod", "n: 2"))(t)
			node.Stop()

			c.spoil(t, raftDir, older)
			existed := exists(raftDir)
			for range 2 {
				equal(t, "exit status", node.Start().AwaitExit(), 1)
			}
			mentions(t, node.Log(), c.says, "keelson rebuild")
			equal(t, "there is a Raft folder", exists(raftDir), existed)

			cli.Run("rebuild", "--data-dir", dataDirOf(node))
			equal(t, "the old folder is kept", len(must(filepath.Glob(raftDir+".set-aside-*"))(t)) == 1, existed)
			client := node.Start().AwaitHealthy().Client()
			doc := must(client.Get(t.Context(), "shop/prod"))(t)
			equal(t, "the text, at a new version", []any{doc.Text, doc.Version > last.Version}, []any{"n: 2", true})
			equal(t, "history", must(client.Get(t.Context(), "shop/prod", sdk.AtVersion(first.Version)))(t).Text, "n: 1")
			cli.Run("set", "shop/prod", "n", "3")
			cli.Run("cluster", "verify")
		})
	}
}

func TestARaftFolderFromBeforeARestoreIsRefused(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t)
	node.Settings = "config.raft.db.dir: " + t.TempDir()
	cli, raftDir := node.Start().AwaitHealthy().CLI(), filepath.Join(dataDirOf(node), "raft")
	cli.Run("backup", "all.backup")
	node.Stop()
	older := copyFolder(t, raftDir)
	wipe(t, node)
	cli.Run("restore", "all.backup", "--data-dir", dataDirOf(node))
	must(node.Start().AwaitHealthy().Client().Put(t.Context(), "shop/prod", "n: 1"))(t)
	node.Stop()

	replaceFolder(t, raftDir, older)
	equal(t, "exit status", node.Start().AwaitExit(), 1)
	mentions(t, node.Log(), "is older than the engine")
	cli.Run("rebuild", "--data-dir", dataDirOf(node), "--config", filepath.Join(node.Dir, "application.yml"))
	equal(t, "text", must(node.Start().AwaitHealthy().Client().Get(t.Context(), "shop/prod"))(t).Text, "n: 1")
}

func TestRebuildKeepsWhatTheLogHasAfterTheEngine(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	cli, engineDir := node.CLI(), filepath.Join(dataDirOf(node), "engine")
	must(node.Client().Put(t.Context(), "shop/early", "n: 123"))(t)
	mentions(t, cli.Fail("rebuild", "--data-dir", dataDirOf(node)), "in use")
	node.Stop()
	mentions(t, cli.Fail("rebuild", "--data-dir", dataDirOf(node)), "nothing to rebuild")
	mentions(t, cli.Fail("rebuild", "--data-dir", dataDirOf(node), "--engine", "ristretto"), "no ristretto engine")

	// An engine trails the log, and is not synced.
	trailing := copyFolder(t, engineDir)
	var acknowledged ledger
	acknowledged.writeMany(t, node.Start().AwaitHealthy().Client(), 3)
	must(node.Client().Put(t.Context(), "shop/late", "n: 456"))(t)
	node.Stop()
	replaceFolder(t, engineDir, trailing)
	overwrite(t, dataDirOf(node)+"/raft/log/*.wal", "n: 123", "n: 666")
	overwrite(t, dataDirOf(node)+"/raft/log/*.wal", "n: 456", "n: 666")

	output := cli.Try("rebuild", "--data-dir", dataDirOf(node))
	mentions(t, output.Stderr, "Rebuilt from revision", "lost to damage, with any writes that they held: 1.")
	client := node.Start().AwaitHealthy().Client()
	equal(t, "the engine's document", must(client.Get(t.Context(), "shop/early"))(t).Text, "n: 123")
	for doc := range acknowledged.versions {
		equal(t, "a document from the log", must(client.Get(t.Context(), doc))(t).Text, "name="+doc)
	}
}

func TestMembersThatLostTheirRaftFoldersRejoinButNeverFoundACluster(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	var acknowledged ledger
	acknowledged.writeMany(t, cluster.Client(), 3)
	loseRaftFolder := func(node *harness.Node) {
		node.Stop()
		succeeds(t, os.RemoveAll(filepath.Join(dataDirOf(node), "raft")))
	}
	loseRaftFolder(cluster.Nodes[0])
	acknowledged.check(t, cluster.Start().Nodes...)
	equal(t, "voters", len(roles(t, cluster.Nodes[0])), 3)
	equal(t, "engines set aside", len(must(filepath.Glob(dataDirOf(cluster.Nodes[0])+"/engine/keelson-leveldb.set-aside-*"))(t)), 1)

	for _, node := range cluster.Nodes {
		loseRaftFolder(node)
	}
	for _, node := range cluster.Nodes {
		node.Start()
	}
	for _, node := range cluster.Nodes {
		equal(t, "exit status", node.AwaitExit(), 1)
		mentions(t, node.Log(), "none of its peers answers with a cluster")
	}
}

// testRebuildFromADatabase also meets the older folder late: the database is down when the node starts.
func testRebuildFromADatabase(t *testing.T, server *dbserver.Server) {
	node := onDatabase(t, harness.NewNode(t), server.Engine, server.URL())
	raftDir := filepath.Join(dataDirOf(node), "raft")
	node.Start().AwaitHealthy().Stop()
	older := copyFolder(t, raftDir)
	for _, text := range []string{"n: 1", "n: 2"} {
		must(node.Start().AwaitHealthy().Client().Put(t.Context(), "shop/prod", text))(t)
		node.Stop()
	}

	replaceFolder(t, raftDir, older)
	succeeds(t, server.Stop())
	awaitComplaint(t, []*harness.Node{node.Start()}, "the database")
	succeeds(t, server.Start())
	equal(t, "exit status", node.AwaitExit(), 1)
	mentions(t, node.Log(), "is older than the engine")

	succeeds(t, os.RemoveAll(raftDir))
	refusesToStart(t, node, "is missing or empty")
	cli := harness.NewCLI(t)
	cli.Env = node.Env
	cli.Run(append([]string{"rebuild", "--data-dir", dataDirOf(node)}, node.Args...)...)
	equal(t, "text", must(node.Start().AwaitHealthy().Client().Get(t.Context(), "shop/prod"))(t).Text, "n: 2")
}
