//go:build linux

package robustness

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/keelson-config/keelson/sdk"
	"github.com/keelson-config/keelson/tests/harness"
)

// fault strikes a cluster under load, heals it, and reports whether it saw the fault take effect.
type fault struct {
	name   string
	inject func(*round) bool
	// weight is its share of a soak. Slow faults have less.
	weight int
	mounts bool
}

var faults = []fault{
	{name: "kill -9 of one node", weight: 5, inject: func(r *round) bool { return r.crash(nil, r.victim()) }},
	{name: "kill -9 of all nodes", weight: 3, inject: func(r *round) bool { return r.crash(nil, r.members...) }},
	{name: "power cut of one node", weight: 4, inject: func(r *round) bool { return r.crash(r.loseUnsynced, r.victim()) }},
	{name: "power cut of all nodes", weight: 3, inject: func(r *round) bool { return r.crash(r.loseUnsynced, r.members...) }},
	{name: "pause", weight: 5, inject: (*round).pauseNode},
	{name: "partition", weight: 4, inject: func(r *round) bool { return r.isolate(r.victim()) }},
	{name: "one-way partition", weight: 4, inject: (*round).partitionOneWay},
	{name: "partition of one pair", weight: 2, inject: (*round).partitionPair},
	{name: "partition of all nodes", weight: 1, inject: (*round).loseQuorum},
	{name: "plugin kill", weight: 4, inject: (*round).killPlugin},
	{name: "snapshot install", weight: 2, inject: (*round).installSnapshot},
	{name: "full disk under the log", weight: 2, inject: (*round).fillLogDisk},
	{name: "full disk under the engine", weight: 2, inject: (*round).fillEngineDisk, mounts: true},
	{name: "full disk under a snapshot", weight: 2, inject: (*round).fillSnapshotDisk, mounts: true},
	{name: "leadership transfer", weight: 3, inject: (*round).transfer},
	{name: "a node joins and is removed", weight: 2, inject: (*round).visit},
	{name: "a voter is removed and rejoins", weight: 1, inject: (*round).replace},
	{name: "a voter's folder is emptied", weight: 1, inject: (*round).empty},
}

// crash kills nodes, damages each if there is a way to, and starts them again.
func (r *round) crash(damage func(*member) bool, victims ...*member) bool {
	r.kill(victims...)
	tookEffect := true
	for _, m := range victims {
		tookEffect = (damage == nil || damage(m)) && tookEffect
	}
	if len(victims) == 1 {
		r.work()
	}
	r.start(victims...)
	return tookEffect
}

func (r *round) loseUnsynced(m *member) bool {
	lost, torn := r.loseEngineWrites(m), r.tearLog(m)
	return lost && torn
}

func (r *round) pauseNode() bool {
	m := r.victim()
	m.Signal(syscall.SIGSTOP)
	defer m.Signal(syscall.SIGCONT)
	stopped := within(effectPatience, func() bool { state, _ := inspect(m.PID()); return state == 'T' })
	r.work()
	return stopped
}

// sever holds all that one node sends to another, whichever of them dialled.
func (c *cluster) sever(from, to *member) {
	c.links[from.slot][to.slot].hold(requests)
	c.links[to.slot][from.slot].hold(replies)
}

func (c *cluster) cutOff(m *member) {
	for _, other := range c.others(m) {
		c.sever(m, other)
		c.sever(other, m)
	}
}

func (c *cluster) reconnect(reset bool) {
	for _, from := range c.members {
		for _, to := range c.others(from) {
			c.links[from.slot][to.slot].release(reset)
		}
	}
}

// endure keeps a partition until the victim has noticed it, and the others have gone on without it.
func (r *round) endure(victim *member) bool {
	defer r.reconnect(r.random.IntN(2) == 0)
	noticed := complains(victim, "")
	r.work()
	return noticed
}

func (r *round) isolate(m *member) bool {
	r.cutOff(m)
	return r.endure(m)
}

func (r *round) partitionOneWay() bool {
	m := r.victim()
	cut := pick(r.random,
		func(other *member) { r.sever(m, other) },
		func(other *member) { r.sever(other, m) },
	)
	for _, other := range r.others(m) {
		cut(other)
	}
	return r.endure(m)
}

// partitionPair parts the leader from one follower, while the third node reaches both.
func (r *round) partitionPair() bool {
	leader := r.leader()
	follower := pick(r.random, r.others(leader)...)
	r.sever(leader, follower)
	r.sever(follower, leader)
	return r.endure(follower)
}

// loseQuorum lasts until a write has been refused. Every node must serve applications meanwhile, and say that it is stale.
func (r *round) loseQuorum() bool {
	refused := r.load.refused.Load()
	defer r.reconnect(r.random.IntN(2) == 0)
	for _, m := range r.members {
		r.cutOff(m)
	}
	for _, m := range r.members {
		if !complains(m, "") {
			return false
		}
		if got := r.ask(m, http.MethodGet, r.load.shelf.watchPath(0)); got.status != http.StatusOK || got.header.Get("Keelson-Stale") != "true" {
			r.t.Errorf("without a quorum, %v answers a local read with %v and the headers %v", m, got, got.header)
		}
	}
	return within(effectPatience, func() bool { return r.load.refused.Load() > refused })
}

func (r *round) killPlugin() bool {
	m := r.victimWith(isPlugin)
	printed, plugins := news(m), pluginsOf(m)
	return len(plugins) == 1 && syscall.Kill(plugins[0], syscall.SIGKILL) == nil && says(printed, "storage has recovered")
}

var snapshotLine = regexp.MustCompile(`took a snapshot.* index=(\d+) .*logStartsAt=(\d+)`)

// compacted reports whether the log has lost entries that came after the first of these snapshots.
func compacted(printed string) bool {
	taken := snapshotLine.FindAllStringSubmatch(printed, -1)
	if taken == nil {
		return false
	}
	index, _ := strconv.Atoi(taken[0][1])
	start, _ := strconv.Atoi(taken[len(taken)-1][2])
	return start > index+1
}

// installSnapshot ends the load before it heals, so that the snapshot alone must wake the node's watchers.
func (r *round) installSnapshot() bool {
	m := r.victim()
	others := r.others(m)
	printed, first, second := news(m), news(others[0]), news(others[1])
	r.cutOff(m)
	for giveUp := time.Now().Add(effectPatience); time.Now().Before(giveUp) && (!compacted(first()) || !compacted(second())); {
		r.work()
	}
	if r.random.IntN(2) == 0 {
		r.load.abandonCalls()
	}
	r.reconnect(true)
	return says(printed, "catching up from the leader's snapshot")
}

// push keeps the clients at full speed until the condition holds.
func (r *round) push(condition func() bool) bool {
	return within(effectPatience, func() bool {
		r.load.allowance.Store(r.load.answered.Load() + r.phase)
		return condition()
	})
}

// fillLogDisk limits the size of files, as a full disk would not touch a segment that has its space already.
// The limit spares the file of votes, which is rewritten in place, and usually ends within an append.
func (r *round) fillLogDisk() bool {
	m := r.victim()
	votes, err := os.Stat(filepath.Join(m.Dir, logFolder, "wal-meta.db"))
	must(r.t, err)
	limit := max(tailOf(m).committed, int(votes.Size())) + r.random.IntN(4096)
	defer r.limitFileSize(m, uint64(limit))()
	full := r.push(func() bool { return m.Health() != nil && tailOf(m).written+frameHeader >= limit }) && complains(m, "too large")
	r.work()
	return full
}

func (r *round) fillEngineDisk() bool {
	m := r.victimWith(isDurable)
	defer r.fill(m, engineFolder)()
	full := r.push(func() bool { return strings.Contains(fmt.Sprint(m.Health()), "space left on device") })
	r.work()
	return full
}

func (r *round) fillSnapshotDisk() bool {
	m := r.victim()
	r.mountSnapshotDisk(m)
	printed, free := news(m), r.fill(m, snapshotFolder)
	full := says(printed, "space left on device")
	r.work()
	free()
	printed = news(m)
	harness.Eventually(r.t, "a snapshot, now that there is room", func() error {
		if !strings.Contains(printed(), "took a snapshot") {
			return fmt.Errorf("%v has taken none", m)
		}
		return nil
	})
	return full
}

func (r *round) transfer() bool {
	heir := pick(r.random, r.others(r.leader())...)
	r.ask(pick(r.random, r.members...), http.MethodPost, "/v1/cluster/transfer?to="+r.viewOf(heir).Self)
	return r.leader() == heir
}

// remove takes a node out of the cluster, waits for it to exit by itself, and empties its folder.
func (r *round) remove(m *member) {
	id, asked := r.viewOf(m).Self, pick(r.random, r.others(m)...)
	harness.Eventually(r.t, "the removal of "+m.name, func() error {
		got := r.ask(asked, http.MethodDelete, "/v1/cluster/nodes/"+id)
		if slices.ContainsFunc(r.viewOf(asked).Nodes, func(node sdk.Node) bool { return node.ID == id }) {
			return fmt.Errorf("%v", got)
		}
		return nil
	})
	m.AwaitExit()
	r.wipe(m)
}

// visit adds a fourth node, as a voter or a read replica, gives it clients, and removes it.
func (r *round) visit() bool {
	r.spare.Args = append([]string{"--join", pick(r.random, r.members...).Raft}, pick(r.random, nil, []string{"--non-voter"})...)
	r.start(r.spare)
	r.load.attach(r.spare)
	r.awaitHealthy(r.spare)
	r.work()
	r.remove(r.spare)
	return true
}

func (r *round) replace() bool {
	m := r.victim()
	before := r.viewOf(m).Self
	r.remove(m)
	r.work()
	return r.rejoin(m, before)
}

func (r *round) empty() bool {
	m := r.victim()
	before := r.viewOf(m).Self
	r.kill(m)
	r.wipe(m)
	return r.rejoin(m, before)
}

func (r *round) rejoin(m *member, oldID string) bool {
	r.start(m)
	r.awaitHealthy(r.members...)
	r.reroute()
	return r.viewOf(m).Self != oldID
}
