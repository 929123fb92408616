//go:build linux && (amd64 || arm64)

package robustness

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// The cluster versions of the previous release and of this source.
const oldVersion, newVersion = 1, 2

// upgrade is a cluster of three on its way from the previous release to this source. Each step is a round, so
// every node has writers and watchers throughout, and followers forward writes to a leader of the other release.
type upgrade struct {
	*cluster
	previous, current build
}

func newUpgrade(t *testing.T, stream uint64) *upgrade {
	u := &upgrade{previous: buildAt(t, harness.PreviousRelease), current: currentBuild(t)}
	u.cluster = newCluster(t, u.previous, rand.New(rand.NewPCG(*seed, stream)),
		storage{"leveldb", smallestSegment}, storage{"plugin:leveldb", ""}, storage{"ristretto", "64KiB"})
	return u
}

func TestRollingUpgrade(t *testing.T) {
	t.Parallel()
	t.Run("the old release leads", func(t *testing.T) {
		t.Parallel()
		u := newUpgrade(t, 1)
		u.roll(u.members[2], u.members[0])
	})
	t.Run("the new release leads", func(t *testing.T) {
		t.Parallel()
		u := newUpgrade(t, 2)
		u.roll(u.members[0], u.members[2])
	})
}

// roll upgrades the members in order. leader and follower are the first and the last of them, one way or the other,
// and so run different releases for most of the way.
func (u *upgrade) roll(leader, follower *member) {
	first, second, last := u.members[0], u.members[1], u.members[2]
	before := u.storeKeepsakes("before", first, second)
	u.step("upgrade of the first node", last, u.restartAs(u.current, first))

	u.step("transfers between releases", leader, func(r *round) bool {
		for _, heir := range []*member{follower, leader} {
			r.makeLeader(heir)
			r.work()
		}
		return true
	})
	during := u.storeKeepsakes("during", follower, second)
	u.step("snapshot install from the other release", leader, func(r *round) bool {
		term := r.term()
		return r.installSnapshot(follower) && r.raftOf(leader).term == term
	})
	u.checkMixed(before, during)

	u.step("upgrade of the second node", leader, u.restartAs(u.current, second))
	u.step("an emptied node of the other release rejoins", leader, func(r *round) bool { return r.empty(follower) })
	u.step("rollback of the first node", leader, u.restartAs(u.previous, first))
	if leader == first {
		leader = second
	}

	// After this, each member has run the new release at some time, which must not be enough.
	u.step("upgrade of the last node", leader, u.restartAs(u.current, last))
	u.checkMixed(before, during)
	u.staysAtOldVersion(u.members...)
	if leader == last {
		leader = first
	}

	u.step("upgrade of the first node again", leader, func(r *round) bool {
		u.restartAs(u.current, first)(r)
		u.awaitNewVersion()
		return true
	})
	before.check()
	during.check()

	u.refusesPreviousRelease(follower)
	u.step("snapshot install after the upgrade", second, func(r *round) bool { return r.installSnapshot(follower) })
	u.step("kill -9 of all nodes after the upgrade", second, (*round).crashAll)
	u.awaitNewVersion()
	before.check()
	during.check()
	before.finish(leader)
	during.finish(follower)
	report(u.t, u.audit())
}

// A member that is down may be on its way back to the old release, whatever it ran last.
func TestUpgradeWaitsForAMemberThatIsDown(t *testing.T) {
	t.Parallel()
	u := newUpgrade(t, 3)
	first, absent, last := u.members[0], u.members[1], u.members[2]
	u.step("upgrade of the first node", last, u.restartAs(u.current, first))
	u.step("upgrade of the second node", first, u.restartAs(u.current, absent))
	u.step("upgrade of the last node while the second is down", first, func(r *round) bool {
		absent.Stop()
		u.restartAs(u.current, last)(r)
		u.staysAtOldVersion(first, last)
		absent.build = u.previous
		r.start(absent)
		return true
	})
	u.step("upgrade of the second node again", first, u.restartAs(u.current, absent))
	u.awaitNewVersion()
	report(t, u.audit())
}

// step plays a round that begins under a given leader.
func (u *upgrade) step(name string, leader *member, inject func(*round) bool) {
	u.t.Helper()
	u.playUntilItTakesEffect(fault{name: name, inject: func(r *round) bool {
		r.makeLeader(leader)
		r.work()
		return inject(r)
	}})
	if slices.ContainsFunc(u.members, func(m *member) bool { return m.build == u.previous }) {
		u.requireOldVersion(u.members...)
	}
}

// restartAs follows the manual: SIGTERM, a start of the other program, and a wait for health.
func (u *upgrade) restartAs(b build, m *member) func(*round) bool {
	return func(r *round) bool {
		m.Stop()
		m.build = b
		r.start(m)
		r.awaitHealthy(m)
		r.work()
		return true
	}
}

func (u *upgrade) checkMixed(stored ...*keepsakes) {
	u.t.Helper()
	for _, k := range stored {
		k.check()
	}
	for _, m := range u.members {
		report(u.t, u.verify(m))
	}
}

func (u *upgrade) requireOldVersion(members ...*member) {
	u.t.Helper()
	for _, m := range members {
		wanted := oldVersion
		if m.build == u.previous {
			wanted = 0 // it tells none
		}
		if got := u.viewOf(m).ClusterVersion; got != wanted {
			u.t.Fatalf("%v has the cluster version %d, not %d, while a member is old or down", m, got, wanted)
		}
	}
}

// watchedFor is how long something that must not happen is given to. A slow machine can only make it pass.
const watchedFor = 3 * time.Second

func (u *upgrade) staysAtOldVersion(members ...*member) {
	u.t.Helper()
	for end := time.Now().Add(watchedFor); time.Now().Before(end); pause(u.t.Context(), 200*time.Millisecond) {
		u.requireOldVersion(members...)
	}
}

func (u *upgrade) awaitNewVersion() {
	u.t.Helper()
	for _, m := range u.members {
		u.awaitCatchUp("the cluster version to rise on "+m.name, func() error {
			if got := u.viewOf(m).ClusterVersion; got != newVersion {
				return fmt.Errorf("it is %d", got)
			}
			return nil
		})
	}
}

// refusesPreviousRelease starts the old program on an upgraded folder, which must survive it, and on an empty one.
func (u *upgrade) refusesPreviousRelease(m *member) {
	m.Stop()
	m.build = u.previous
	u.isRefused(m)
	m.build = u.current
	u.start(m)
	u.awaitHealthy(u.members...)

	u.spare.build, u.spare.Args = u.previous, []string{"--join", u.leader().Raft}
	u.isRefused(u.spare)
	if nodes := u.viewOf(u.leader()).Nodes; len(nodes) != len(u.members) {
		u.t.Fatalf("an empty node of the old release has become a member: %+v", nodes)
	}
}

// isRefused starts a node, and waits until it has failed, or says that the cluster wants a newer release.
func (u *upgrade) isRefused(m *member) {
	u.t.Helper()
	printed := news(m)
	u.start(m)
	defer u.kill(m)
	harness.Eventually(u.t, "the old release to be refused on "+m.name, func() error {
		health := m.Health()
		if health == nil {
			u.t.Fatalf("the old release is healthy on %v, although the cluster version has risen", m)
		}
		if said := printed() + health.Error(); !strings.Contains(said, "release") {
			return fmt.Errorf("it says: %s", said)
		}
		return nil
	})
}
