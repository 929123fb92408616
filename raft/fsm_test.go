package raft

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/raft/internal/fsm"
)

func (m *member) awaitUnhealthy(reason string) {
	m.t.Helper()
	eventually(m.t, func() error { return saying(m.Health(), reason) })
}

func (m *member) takeSnapshot() {
	m.t.Helper()
	eventually(m.t, func() error { return m.consensus.Load().Snapshot().Error() })
}

func TestAStorageFailurePausesANodeAndSkipsNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	for _, provider := range []core.Provider{leveldb.Provider, ristretto.Provider} {
		for _, role := range []string{"leader", "follower"} {
			t.Run(provider.Name+" "+role, func(t *testing.T) {
				t.Parallel()
				c := startCluster(t, func(m *member) { m.provider = provider })
				c[0].put("a", "1")
				c.settle()
				failing, followers := c.roles()
				if role == "follower" {
					failing = followers[0]
				}
				failing.broken.Store(true)
				followers[1].put("a", "2")
				failing.awaitUnhealthy(errBroken.Error())
				until(t, "another node leads", func() bool { return !failing.leads() })
				followers[1].put("a", "3")

				same(t, failing.read("a"), "1")
				brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
				defer cancel()
				expect(t, <-failing.try(brief, text("a", "refused")), core.ErrUnavailable)
				expect(t, saying(failing.consensus.Load().Snapshot().Error(), fsm.ErrRecovering.Error()), nil)
				failing.broken.Store(false)
				c.wantVersions("3", "2", "1")
			})
		}
	}
}

func TestAnIdleLeaderWithFailedStorageHandsOverToANodeThatIsUp(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	leader, followers := startCluster(t).roles()
	followers[0].crash()
	leader.broken.Store(true)
	until(t, "the follower that is up leads", followers[1].leads)
	followers[1].put("a", "1")
}

func TestARestartAppliesNothingTwice(t *testing.T) {
	t.Parallel()
	m := startAlone(t)
	m.put("a", "1")
	m.takeSnapshot()
	m.put("a", "2")
	m.restart()
	same(t, m.changes.Load(), 2)

	m.provider = ristretto.Provider
	m.restart()
	m.put("a", "3")
	m.provider = leveldb.Provider
	m.restart()
	cluster{m}.wantVersions("3", "2", "1")
}

func TestANodeWithoutALeaderServesWhatItKnewWasCommitted(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	for _, noSync := range []bool{false, true} {
		c := startCluster(t, func(m *member) { m.provider, m.settings.NoSync = ristretto.Provider, noSync })
		c[0].put("a", "1")
		c.settle()
		for _, m := range c {
			m.crash()
		}
		c[0].start()
		same(t, c[0].read("a"), "1")
		expect(t, c[0].Health(), errNoLeader)
	}
}

func TestASnapshotInstallWakesWatchers(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	c := startCluster(t, func(m *member) { m.settings.TrailingLogs, m.settings.SnapshotInterval = 2, 50*time.Millisecond })
	leader, followers := c.roles()
	behind := followers[0]
	leader.put("a", "1")
	c.settle()
	watcher := behind.store.Subscribe([]core.DocID{doc("a")})
	behind.proxy.route("")
	// An append that the leader is already trying to deliver must not hold the change.
	for i := range 20 {
		leader.put(i, "x")
	}
	leader.put("a", "2")
	changed := leader.store.AppliedIndex()
	for _, m := range []*member{leader, followers[1]} {
		until(t, "the change has left the log", func() bool {
			leader.put("filler", "x")
			return must(m.disk.FirstIndex()) > changed
		})
	}
	same(t, len(watcher.C), 0)
	behind.proxy.route(behind.address)
	until(t, "the watcher wakes", func() bool { return len(watcher.C) == 1 })
	same(t, behind.read("a"), "2")
	leader.put("a", "3")
	behind.restart()
	c.wantVersions("3", "2", "1")
}

func TestACrashBetweenASnapshotInstallAndTheRemovalOfTheLog(t *testing.T) {
	t.Parallel()
	c := startCluster(t, func(m *member) { m.settings.TrailingLogs = 2 })
	leader, followers := c.roles()
	crashed := followers[0]
	crashed.crash()
	for i := range 5 {
		leader.put("a", fmt.Sprint(i))
	}
	leader.takeSnapshot()
	expect(t, os.CopyFS(crashed.disk.SnapshotPath(""), os.DirFS(leader.disk.SnapshotPath(""))), nil)
	halfWritten := crashed.disk.SnapshotPath("9-9-9.tmp")
	expect(t, os.Mkdir(halfWritten, 0o700), nil)

	crashed.startUnreachable()
	same(t, must(crashed.disk.LastIndex()), 0)
	same(t, must(filepath.Glob(halfWritten)), nil)
	same(t, crashed.read("a"), "4")
	crashed.proxy.route(crashed.address)
	leader.put("a", "5")
	c.wantVersions("5", "4", "3", "2", "1", "0")
}

func TestASnapshotCanFollowAChangeOfMembers(t *testing.T) {
	t.Parallel()
	m := startAlone(t)
	m.put("a", "1")
	startAlone(t, joining(m), nonVoter)
	m.takeSnapshot()
	m.restart()
	same(t, m.changes.Load(), 1)
}
