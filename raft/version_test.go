package raft

import (
	"testing"
)

func onOldRelease(m *member) { m.settings.maxClusterVersion = 1 }

func TestTheClusterVersionRisesOnlyWhenEveryMemberSpeaksIt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	c := startCluster(t, onOldRelease)
	replica := startAlone(t, joining(c[0]), nonVoter, onOldRelease)
	upgrade := func(m *member) {
		m.settings.maxClusterVersion = 0
		m.restart()
	}
	versionAfterAttempt := func() int {
		c.settle()
		leader, _ := c.roles()
		expect(t, leader.membership.raiseClusterVersion(ctx), nil)
		return leader.store.ClusterVersion()
	}
	for _, m := range c {
		upgrade(m)
	}
	same(t, versionAfterAttempt(), 1)
	replica.shutDown()
	same(t, versionAfterAttempt(), 1)

	revision := c[0].store.Revision()
	upgrade(replica)
	for _, m := range append(c, replica) {
		until(t, "the version rises", func() bool { return m.Status(ctx).ClusterVersion == 2 })
		same(t, m.store.Revision(), revision)
	}

	late := newMember(t, joining(c[0]), onOldRelease)
	late.start()
	late.awaitUnhealthy("upgrade this node")
}
