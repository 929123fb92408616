package raft

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	hashiraft "github.com/hashicorp/raft"
	walfs "github.com/hashicorp/raft-wal/fs"
	waltypes "github.com/hashicorp/raft-wal/types"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/raft/internal/fsm"
)

// faultyDisk holds real log files, whose writes can fail and whose syncs can be slow or stall.
type faultyDisk struct {
	walfs.FS
	full     atomic.Bool
	refusals atomic.Int32
	syncTime atomic.Int64
	stalled  sync.RWMutex
}

type faultyFile struct {
	waltypes.WritableFile
	disk *faultyDisk
}

func (d *faultyDisk) Create(dir, name string, size uint64) (waltypes.WritableFile, error) {
	file, err := d.FS.Create(dir, name, size)
	return faultyFile{file, d}, err
}

func (d *faultyDisk) OpenWriter(dir, name string) (waltypes.WritableFile, error) {
	file, err := d.FS.OpenWriter(dir, name)
	return faultyFile{file, d}, err
}

func (f faultyFile) WriteAt(p []byte, offset int64) (int, error) {
	if f.disk.full.Load() {
		f.disk.refusals.Add(1)
		return 0, syscall.ENOSPC
	}
	return f.WritableFile.WriteAt(p, offset)
}

func (f faultyFile) Sync() error {
	f.disk.stalled.RLock()
	defer f.disk.stalled.RUnlock()
	time.Sleep(time.Duration(f.disk.syncTime.Load()))
	return f.WritableFile.Sync()
}

func onFaultyDisk(m *member) { m.settings.files = &faultyDisk{} }

func (m *member) faultyDisk() *faultyDisk { return m.settings.files.(*faultyDisk) }

func (m *member) stallDisk() (release func()) {
	m.faultyDisk().stalled.Lock()
	release = sync.OnceFunc(m.faultyDisk().stalled.Unlock)
	m.t.Cleanup(release)
	return release
}

func electionTimeout(timeout time.Duration) func(*member) {
	return func(m *member) { m.settings.ElectionTimeout = timeout }
}

func (m *member) term() uint64 { return m.consensus.Load().CurrentTerm() }

func (m *member) lastIndex() uint64 { return must(m.disk.LastIndex()) }

// heartbeat delivers to a node the heartbeat of a leader, past any cut in the network.
func (m *member) heartbeat(leader string, term uint64) error {
	header := hashiraft.RPCHeader{ProtocolVersion: hashiraft.ProtocolVersionMax, ID: []byte(leader), Addr: []byte(leader)}
	return m.transport.NetworkTransport.AppendEntries(hashiraft.ServerID(m.NodeID()), hashiraft.ServerAddress(m.NodeID()),
		&hashiraft.AppendEntriesRequest{RPCHeader: header, Term: term}, &hashiraft.AppendEntriesResponse{})
}

// pausingStore stops once in Prepare, after the leader has made sure that it leads.
type pausingStore struct {
	core.ConfigStoreManager
	armed            atomic.Bool
	paused, resuming chan struct{}
}

func (s *pausingStore) Prepare(writes []core.Write, now time.Time) ([]byte, []core.Outcome, error) {
	if s.armed.Swap(false) {
		close(s.paused)
		<-s.resuming
	}
	return s.ConfigStoreManager.Prepare(writes, now)
}

func TestADeposedLeaderNeverWritesInItsSuccessorsTerm(t *testing.T) {
	t.Parallel()
	c := newPeers(t, 3)
	deposed := c[0]
	// It then hears of the new term only from the heartbeat below.
	deposed.settings.commitTimeout = time.Hour
	expect(t, deposed.open(), nil)
	store := &pausingStore{ConfigStoreManager: deposed.store, paused: make(chan struct{}), resuming: make(chan struct{})}
	expect(t, deposed.Start(store), nil)
	deposed.proxy.route(deposed.address)
	c[1].start()
	c[2].start()
	c.elect()
	deposed.takeLead(c)
	deposed.put("a", "1")
	c.settle()

	store.armed.Store(true)
	outcome := deposed.try(ctx, text("ghost", "x"))
	<-store.paused
	deposed.proxy.route("")
	successor := c[1]
	successor.failover.startElection()
	until(t, "the successor leads", successor.leads)
	last := deposed.lastIndex()
	expect(t, deposed.heartbeat(successor.NodeID(), successor.term()), nil)
	close(store.resuming)
	until(t, "the write has been appended or forwarded", func() bool {
		return successor.store.GetConfigVersion(doc("ghost")) > 0 || len(outcome) > 0 || deposed.lastIndex() > last
	})
	same(t, deposed.lastIndex(), last)

	deposed.proxy.route(deposed.address)
	successor.put("a", "2")
	c.wantVersions("2", "1")
	same(t, must(successor.Verify(ctx)).OK, true)
}

// takeLead makes a node the leader.
func (m *member) takeLead(c cluster) {
	m.t.Helper()
	eventually(m.t, func() error { return m.Transfer(ctx, m.NodeID()) })
	c.settle()
}

func TestSyncsThatOutlastTheHeartbeatTimeoutCauseNoElection(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	const timeout = 4500 * time.Millisecond
	c := startCluster(t, onFaultyDisk, electionTimeout(timeout))
	leader, _ := c.roles()
	term := leader.term()
	for _, m := range c {
		m.faultyDisk().syncTime.Store(int64(timeout * 3 / 4))
	}
	var outcomes []<-chan error
	for i := range 8 {
		outcomes = append(outcomes, leader.try(ctx, text(i, "x")))
	}
	expect(t, <-outcomes[0], nil)
	for _, m := range c {
		m.faultyDisk().syncTime.Store(0)
	}
	for _, outcome := range outcomes[1:] {
		expect(t, <-outcome, nil)
	}
	for _, m := range c {
		same(t, m.term(), term)
	}
}

func TestTransfersToAStalledFollowerLeaveTheLeaderWorking(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	c := startCluster(t, onFaultyDisk, electionTimeout(1500*time.Millisecond))
	first, followers := c.roles()
	stalled := followers[0]
	release := stalled.stallDisk()
	first.put("a", "1")
	for range 2 {
		// The library's own transfer hung at the second attempt.
		if first.membership.apply(membershipChange{actionTransfer, stalled.NodeID()}) == nil {
			t.Fatal("leadership went to a node that lacks the last entry")
		}
	}
	first.put("a", "2")
	followers[1].failover.startElection()
	until(t, "another node leads", func() bool { return !first.leads() })
	release()
	first.takeLead(c)
	for _, m := range c {
		m.put("b", "x")
	}
	c.wantVersions("2", "1")
}

func TestALeaderThatCannotCommitGivesWay(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	for name, stall := range map[string]func(*member) func(){"disk": (*member).stallDisk, "engine": (*member).hold} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, onFaultyDisk, electionTimeout(time.Second))
			stuck, followers := c.roles()
			stuck.put("a", "1")
			release := stall(stuck)
			stuck.try(ctx, text("b", "x"))
			stuck.awaitUnhealthy("is stalled")
			same(t, stuck.status.own().State, clusterinfo.NodeStalled)
			until(t, "another node leads", func() bool { return followers[0].leads() || followers[1].leads() })
			followers[0].put("a", "2")
			release()
			stuck.takeLead(c)
			stuck.put("a", "3")
			c.wantVersions("3", "2", "1")
		})
	}
}

func TestAFullDiskAfterASnapshotInstallCostsNoEntry(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	leader := startAlone(t, func(m *member) { m.settings.TrailingLogs = 1 })
	for i := range 5 {
		leader.put("filler", fmt.Sprint(i))
	}
	leader.takeSnapshot()
	follower := startAlone(t, joining(leader), nonVoter, onFaultyDisk)
	leader.put("a", "acknowledged")
	expect(t, follower.Linearize(ctx), nil)
	installed, first := must(follower.disk.LatestSnapshot()).ID, must(follower.disk.FirstIndex())

	// At each refusal the leader goes back an entry, until it has only the snapshot to offer.
	disk := follower.faultyDisk()
	disk.full.Store(true)
	leader.put("a", "while full")
	until(t, "the leader has gone back past the snapshot", func() bool {
		return uint64(disk.refusals.Load()) > follower.lastIndex()-first+2 || must(follower.disk.LatestSnapshot()).ID != installed
	})
	disk.full.Store(false)
	same(t, must(follower.disk.LatestSnapshot()).ID, installed)
	cluster{leader, follower}.wantVersions("while full", "acknowledged")
	same(t, []any{must(follower.disk.LatestSnapshot()).ID, must(follower.disk.FirstIndex())}, []any{installed, first})
}

func TestASnapshotReplacesALongerLogThatConflictsWithIt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	c := startCluster(t, func(m *member) { m.settings.TrailingLogs = 1 })
	deposed, others := c.roles()
	deposed.put("a", "1")
	c.settle()
	for _, m := range others {
		m.crash()
	}
	last := deposed.lastIndex()
	for range 30 {
		deposed.consensus.Load().Apply(fsm.Encode(nil, fsm.Uncompressed, 0), 0)
	}
	until(t, "the leader has appended", func() bool { return deposed.lastIndex() >= last+30 })
	deposed.crash()

	for _, m := range others {
		m.start()
	}
	others.elect()
	others[0].put("a", "2")
	others.settle()
	for _, m := range others {
		m.takeSnapshot()
	}
	others[0].put("a", "3")
	deposed.start()
	c.wantVersions("3", "2", "1")
	if installed := must(deposed.disk.LatestSnapshot()).Index; installed <= last || installed >= last+30 {
		t.Fatalf("the snapshot ends at %d, which is not among the conflicting entries after %d", installed, last)
	}
}

func TestAChangeOfMembersCountsOnlyOnceItIsStored(t *testing.T) {
	t.Parallel()
	first := startAlone(t, onFaultyDisk, electionTimeout(time.Second))
	first.faultyDisk().full.Store(true)
	added := make(chan error, 1)
	go func() { added <- first.consensus.Load().AddNonvoter("newcomer", "newcomer", 0, 0).Error() }()
	first.awaitUnhealthy(syscall.ENOSPC.Error())
	first.faultyDisk().full.Store(false)
	expect(t, <-added, nil)
	first.put("a", "1")
	believed := first.consensus.isMember("newcomer")
	first.restart()
	same(t, first.consensus.isMember("newcomer"), believed)
}

func TestAStaleOutcomeOutlastsACommitNotice(t *testing.T) {
	t.Parallel()
	m := startAlone(t)
	outdated, _, err := m.store.Prepare([]core.Write{text("a", "outdated")}, time.Now())
	expect(t, err, nil)
	m.put("a", "1")
	at, stale, err := m.leader.append(outdated)
	expect(t, err, nil)
	same(t, stale, true)

	// Handing the entry over again is what the library does when a notice had it applied first.
	var entry hashiraft.Log
	expect(t, m.disk.GetLog(at.Index, &entry), nil)
	same(t, m.fsm.Apply(&entry).(fsm.Result).Outcome, fsm.Stale)
}

func TestAPanicInThePlannerFailsOneWrite(t *testing.T) {
	t.Parallel()
	c := startCluster(t, func(m *member) {
		m.guard = func(pending *core.Pending) error {
			if len(pending.Documents) > 0 && strings.Contains(pending.Documents[0].Text, "poison") {
				panic(errors.New("a bug"))
			}
			return nil
		}
	})
	leader, followers := c.roles()
	release := leader.jam()
	poisoned, sound := followers[0].try(ctx, text("a", "poison")), followers[0].try(ctx, text("a", "1"))
	until(t, "a write is queued", func() bool { return leader.router.proposals.Len() > 0 })
	release()
	expect(t, <-poisoned, core.ErrInternal)
	expect(t, <-sound, nil)
	c.wantVersions("1")
}
