package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func dataDirOf(node *harness.Node) string { return filepath.Join(node.Dir, "data") }

// inCluster reports whether a node is healthy, and in the cluster of that id.
func inCluster(t *testing.T, node *harness.Node, id string) bool {
	output := harness.NewCLI(t).Try("health", "--json", "--addr", node.HTTP)
	return output.Status == 0 && strings.Contains(output.Stdout, id)
}

func recoverFolder(t *testing.T, node *harness.Node) {
	t.Helper()
	harness.NewCLI(t).Run("cluster", "recover", "--data-dir", dataDirOf(node))
}

func awaitAlarm(t *testing.T, node *harness.Node, about string) {
	t.Helper()
	cli := node.CLI()
	harness.Eventually(t, "an alarm", func() error {
		if said := cli.Try("cluster", "status").Stderr; !strings.Contains(said, "alarm on") || !strings.Contains(said, about) {
			return fmt.Errorf("the status says %q", said)
		}
		return nil
	})
}

// restartTogether makes a cluster lose its quorum, and requires it to take writes again.
func restartTogether(t *testing.T, nodes ...*harness.Node) {
	t.Helper()
	for _, node := range nodes {
		node.Kill()
	}
	for _, node := range nodes {
		node.Start()
	}
	var acknowledged ledger
	for _, node := range nodes {
		acknowledged.writeMany(t, node.AwaitHealthy().Client(), 1)
	}
	acknowledged.check(t, nodes...)
}

// patientElections keep a loaded machine from looking like a lost quorum.
const patientElections = "server.raft.election-timeout-ms: 2000"

func TestRecoverAfterQuorumIsLostForGood(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	survivor, lost := cluster.Nodes[0], cluster.Nodes[1:]
	must(survivor.Client().Put(t.Context(), "shop/prod", "n: 1"))(t)
	cli := survivor.CLI()
	for _, node := range lost {
		must(node.Client().Get(t.Context(), "shop/prod"))(t)
		node.Kill()
	}
	cli.Run("backup", "last.backup", "--local")
	mentions(t, cli.Fail("cluster", "recover", "--data-dir", dataDirOf(survivor)), "in use")
	mentions(t, cli.Fail("cluster", "recover", "--data-dir", "nowhere"), "no node's state")

	survivor.Stop()
	recoverFolder(t, survivor)
	survivor.Start().AwaitHealthy()
	cli.Run("set", "shop/prod", "m", "2")

	for _, node := range lost {
		node.Start()
	}
	for _, node := range lost {
		equal(t, "an old member's exit status", node.AwaitExit(), 1)
		mentions(t, node.Log(), "is fenced", survivor.Raft, "--unfence")
	}
	survivor.Stop()
	equal(t, "its next start, with nobody to ask", lost[0].Start().AwaitExit(), 1)

	// The operator wants the old cluster after all. It has lost nothing, and the recovered node carries on beside it.
	for _, node := range lost {
		node.Args = []string{"--unfence"}
		node.Start()
		node.Args = nil
	}
	equal(t, "the old cluster's text", must(lost[1].AwaitHealthy().Client().Get(t.Context(), "shop/prod"))(t).Text, "n: 1")
	awaitAlarm(t, survivor.Start().AwaitHealthy(), "another cluster")
	restartTogether(t, lost...)
	mentions(t, cli.Fail("health", "--addr", survivor.HTTP+","+lost[1].HTTP), "different clusters")

	cluster.Kill()
	wipe(t, lost[0])
	wipe(t, lost[1])
	cluster.Start()
	equal(t, "voters", len(roles(t, survivor)), 3)
	equal(t, "text", must(lost[1].Client().Get(t.Context(), "shop/prod"))(t).Text, "n: 1\nm: 2")
	cli.Run("cluster", "verify")
}

func TestAClusterThatKeptItsQuorumRaisesAnAlarmAndCarriesOn(t *testing.T) {
	t.Parallel()
	leader, followers := harness.NewCluster(t, 3, patientElections).Start().Roles()
	recovered := followers[0]
	recovered.Stop()
	recoverFolder(t, recovered)
	recovered.Start().AwaitHealthy()
	awaitAlarm(t, leader, recovered.Raft)
	mentions(t, get(t, leader, "/metrics").Body+get(t, followers[1], "/metrics").Body, "keelson_cluster_alarm 1")
	// The verdict outlasts a later loss of the quorum.
	restartTogether(t, leader, followers[1])
}

func TestACopyOfAVoterThatLivedOnIsADrill(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	original, others := cluster.Nodes[0], cluster.Nodes[1:]
	original.Stop()
	copied := harness.NewNode(t)
	copied.Raft = original.Raft
	succeeds(t, os.CopyFS(dataDirOf(copied), os.DirFS(dataDirOf(original))))
	recoverFolder(t, copied)

	// The whole cluster restarts after the recovery, with the original in it.
	cluster.Kill()
	for _, node := range others {
		node.Args = []string{"--log-level", "debug"}
	}
	known := []int{len(others[0].Log()), len(others[1].Log())}
	cluster.Start()
	members := must(original.Client().Cluster(t.Context()))(t).Nodes
	id := members[slices.IndexFunc(members, func(node sdk.Node) bool { return node.Address == original.HTTP })].ID
	for i, node := range others {
		harness.Eventually(t, "the original to answer the roll", func() error {
			if !regexp.MustCompile(`a voter answers.*` + id).MatchString(node.Log()[known[i]:]) {
				return errors.New("it has not")
			}
			return nil
		})
	}
	for _, node := range cluster.Nodes {
		node.Stop()
	}

	copied.Start().AwaitHealthy()
	restartTogether(t, others...)
	awaitAlarm(t, others[0], original.Raft)
	copied.Stop()
	original.Start().AwaitHealthy()
	harness.Eventually(t, "the alarm to end", func() error {
		if said := original.CLI().Try("cluster", "status").Stderr; strings.Contains(said, "alarm") {
			return errors.New(said)
		}
		return nil
	})
}

func TestNoDrillStopsProduction(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	first, second, third := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	replica := join(t, first, "--non-voter")
	cli := first.CLI()
	cli.Run("backup", "all.backup")
	// Production is down while the drills are set up, so it has lost its quorum when it meets them.
	cluster.Kill()
	replica.Kill()

	recoverFolder(t, replica)
	replica.Args = nil
	replica.Start().AwaitHealthy()

	copied := harness.NewNode(t)
	succeeds(t, os.CopyFS(dataDirOf(copied), os.DirFS(dataDirOf(second))))
	recoverFolder(t, copied)
	copied.Peers = append(slices.Clone(second.Peers), copied.Raft)
	copied.Start().AwaitHealthy()

	restored := harness.NewNode(t)
	restored.Raft, restored.Peers = third.Raft, third.Peers
	cli.Run("restore", "all.backup", "--data-dir", dataDirOf(restored))
	restored.Start().AwaitHealthy()

	restartTogether(t, first, second)
	awaitAlarm(t, first, "another cluster")
	for _, drill := range []*harness.Node{replica, copied, restored} {
		drill.Stop()
		drill.Start().AwaitHealthy()
	}
	restartTogether(t, first, second)
}

func TestAnEmptiedMemberThatFoundedAClusterStopsWhenItsPeersCall(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	emptied, peers := cluster.Nodes[0], cluster.Nodes[0].Peers
	var acknowledged ledger
	acknowledged.writeMany(t, emptied.Client(), 2)
	cluster.Kill()
	wipe(t, emptied)
	emptied.Peers = nil
	must(emptied.Start().AwaitHealthy().Client().Put(t.Context(), "stray/prod", "n: 1"))(t)

	cluster.Nodes[1].Start()
	cluster.Nodes[2].Start()
	equal(t, "exit status", emptied.AwaitExit(), 1)
	mentions(t, emptied.Log(), "is fenced", "emptied data folder", "--peers")
	equal(t, "its next start", emptied.Start().AwaitExit(), 1)

	emptied.Args = []string{"--unfence"}
	awaitAlarm(t, emptied.Start().AwaitHealthy(), "another cluster")
	equal(t, "what it had taken", must(emptied.Client().Get(t.Context(), "stray/prod"))(t).Text, "n: 1")
	emptied.Stop()

	wipe(t, emptied)
	emptied.Args, emptied.Peers = nil, peers
	acknowledged.check(t, emptied.Start().AwaitHealthy())
	equal(t, "voters", len(roles(t, emptied)), 3)
}

func TestAnEmptiedLoneVoterStopsWhenItsReplicaCalls(t *testing.T) {
	t.Parallel()
	voter := harness.NewNode(t).Start().AwaitHealthy()
	replica := join(t, voter, "--non-voter")
	replica.Kill()
	voter.Kill()
	wipe(t, voter)
	voter.Start().AwaitHealthy()
	replica.Start()
	equal(t, "exit status", voter.AwaitExit(), 1)
	mentions(t, voter.Log(), "is fenced")
	if !replica.Running() {
		t.Fatal("the replica, which has the only copy, has stopped too")
	}
}
