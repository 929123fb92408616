package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

func TestChangingTheClusterSecret(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	var acknowledged ledger
	acknowledged.writeMany(t, cluster.Client(), 3)
	cli := cluster.Nodes[0].CLI()
	for i, node := range cluster.Nodes {
		node.Stop()
		node.Env = []string{"KEELSON_CLUSTER_SECRET=" + strings.Repeat("new", 11)}
		if node.Start(); i == 0 {
			awaitReason(t, node, "KEELSON_CLUSTER_SECRET is not the same")
		} else {
			node.AwaitHealthy()
		}
	}
	cli.Run("health", "--wait", harness.Patience.String())
	cli.Run("set", "shop/prod", "a", "1")
	acknowledged.check(t, cluster.Nodes...)
}

func TestALoneNodeGrowsIntoACluster(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "")
	lone := cluster.Nodes[0]
	lone.Env = []string{"KEELSON_CLUSTER_SECRET="}
	var acknowledged ledger
	acknowledged.writeMany(t, lone.StartWith("serve", "--listen", lone.HTTP).AwaitHealthy().Client(), 3)
	lone.Stop()
	lone.Env = nil
	acknowledged.check(t, cluster.Start().Nodes...)
	equal(t, "members", len(roles(t, lone)), 3)
}

func TestABackupThroughStandardStreams(t *testing.T) {
	t.Parallel()
	cli, restored := harness.NewNode(t).Start().AwaitHealthy().CLI(), harness.NewNode(t)
	cli.Run("set", "shop/prod", "a", "1")
	mentions(t, cli.Fail("backup", "absent/all.backup"), "the folder absent")
	backup, arguments := cli.Run("backup", "-"), []string{"restore", "-", "--data-dir", filepath.Join(restored.Dir, "data")}
	cli.Stdin = backup
	mentions(t, cli.Fail(arguments...), "pipe")

	restore, file := cli.Command(arguments...), must(os.Open(restored.WriteFile("all.backup", backup)))(t)
	defer file.Close()
	restore.Stdin = file
	mentions(t, string(must(restore.CombinedOutput())(t)), "Restored 1 document", "move the old members' data aside")
	equal(t, "text", restored.Start().AwaitHealthy().CLI().Run("get", "shop/prod"), "a: 1\n")
}
