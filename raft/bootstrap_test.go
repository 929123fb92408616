package raft

import (
	"os"
	"slices"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/internal/storefmt"
)

func TestNoClusterFormsUntilAllPeersAgree(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	for reason, spoil := range map[string]func(*member){
		"once all of its peers answer": nil,
		"KEELSON_CLUSTER_SECRET":       func(m *member) { m.settings.Secret = []byte("another secret") },
		"server.raft.group":            func(m *member) { m.settings.Group = "another" },
		"the same --peers":             func(m *member) { m.settings.Peers = m.settings.Peers[1:] },
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			c := newPeers(t, 3)
			right := c[2].settings
			c[0].start()
			c[1].start()
			if spoil != nil {
				spoil(c[2])
				c[2].start()
			}
			for _, m := range c[:2] {
				m.awaitUnhealthy(reason)
				same(t, m.ClusterID(), "")
			}
			c[2].shutDown()
			c[2].settings = right
			c[2].start()
			c.elect()
			same(t, []string{c[1].ClusterID(), c[2].ClusterID()}, []string{c[0].ClusterID(), c[0].ClusterID()})
		})
	}
}

func TestAWrongListOfPeersStopsTheNode(t *testing.T) {
	t.Parallel()
	for reason, peers := range map[string]func(own, other string) []string{
		"none of its peers": func(_, other string) []string { return []string{other} },
		"the same node":     func(own, _ string) []string { return []string{own, own} },
	} {
		m, waiting := newMember(t), newMember(t, joining(newMember(t)))
		waiting.start()
		m.settings.Peers = peers(m.public(), waiting.public())
		m.start()
		eventually(t, func() error { return saying(m.Err(), reason) })
		waiting.awaitUnhealthy("no cluster to join")
	}
}

func TestAnEmptiedNodeJoinsUnderANewID(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	leader, followers := c.roles()
	leader.put("a", "1")
	emptied := followers[0]
	oldID := emptied.NodeID()
	emptied.shutDown()
	expect(t, os.RemoveAll(emptied.dataDir), nil)
	emptied.restart()
	c.wantVersions("1")
	same(t, emptied.ClusterID(), leader.ClusterID())
	voters := leader.consensus.voters()
	same(t, []any{len(voters), slices.Contains(voters, oldID), slices.Contains(voters, emptied.NodeID())}, []any{3, false, true})
}

func TestANewcomerDoesNotReplaceAMemberThatAnswers(t *testing.T) {
	t.Parallel()
	first := startAlone(t)
	second := startAlone(t, joining(first), nonVoter)
	newcomer := newMember(t, joining(first), nonVoter)
	// Behind proxies, several nodes may all say that they listen on one address.
	newcomer.claims = second.proxy.Addr()
	newcomer.start()
	until(t, "the newcomer is admitted", func() bool { return first.consensus.isMember(newcomer.NodeID()) })
	same(t, first.consensus.isMember(second.NodeID()), true)
}

func TestANewcomerOnAStoppedMembersAddressDoesNotEvictIt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	c := startCluster(t)
	leader, followers := c.roles()
	stopped := followers[0]
	stopped.shutDown()
	newcomer := newMember(t, joining(leader), nonVoter)
	// They swap addresses, as two pods may.
	newcomer.proxy, stopped.proxy = stopped.proxy, newcomer.proxy
	newcomer.claims, stopped.claims = stopped.claims, newcomer.claims
	newcomer.restart()
	same(t, leader.consensus.isMember(stopped.NodeID()), true)

	stopped.restart()
	stopped.put("a", "1")
	append(c, newcomer).wantVersions("1")
}

func TestANewMachineInAPeersPlaceReplacesIt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	c := startCluster(t)
	leader, followers := c.roles()
	replaced := followers[0]
	oldID := replaced.NodeID()
	replaced.shutDown()
	replaced.dataDir, replaced.settings.Dir = t.TempDir(), t.TempDir()
	replaced.restart()
	same(t, []any{len(leader.consensus.voters()), leader.consensus.isMember(oldID)}, []any{3, false})
}

func TestAnEmptyNodeDoesNotGuessBetweenTwoClusters(t *testing.T) {
	t.Parallel()
	one, another, m := startAlone(t), startAlone(t), newMember(t)
	m.settings.Peers = []string{one.public(), another.public(), m.public()}
	m.start()
	m.awaitUnhealthy("belong to different clusters")
	one.shutDown()
	eventually(t, m.Health)
	same(t, m.ClusterID(), another.ClusterID())
}

func TestNodesFindEachOtherOnNewAddresses(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	old, moved := startCluster(t), newPeers(t, 3)
	old[0].put("a", "1")
	old.settle()
	for i, m := range old {
		m.crash()
		moved[i].dataDir, moved[i].settings.Dir = m.dataDir, m.settings.Dir
	}
	for _, m := range moved {
		m.start()
	}
	for _, m := range moved {
		m.mesh.Search(ctx)
	}
	moved.elect()
	moved.wantVersions("1")
}

func TestStatusAndCapacityOfMembers(t *testing.T) {
	t.Parallel()
	first := startAlone(t)
	voter := startAlone(t, joining(first), func(m *member) { m.provider = ristretto.Provider })
	observer := startAlone(t, joining(first), nonVoter)
	observer.shutDown()
	var described [][]any
	for _, node := range first.Status(ctx).Nodes {
		described = append(described, []any{node.ID, node.Role, node.Engine, node.Healthy})
	}
	same(t, described, [][]any{
		{first.NodeID(), clusterinfo.RoleLeader, "leveldb", true}, {voter.NodeID(), clusterinfo.RoleFollower, "ristretto", true}, {observer.NodeID(), clusterinfo.RoleNonVoter, "leveldb", false},
	})
	first.store.Read(func(v core.State) {
		same(t, string(v.Record(core.RecordID{Kind: storefmt.CapacityRecords, Name: voter.NodeID()}).Value), "268435456")
	})
}
