//go:build linux

package robustness

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keelson-config/keelson/sdk"
	"github.com/keelson-config/keelson/tests/harness"
	"github.com/keelson-config/keelson/tests/robustness/history"
)

// settings keep every version, for the checker, and so little log that snapshots are always in play.
const settings = `
server.raft.snapshot-interval: 1
keelson.raft.trailing-logs: 128
keelson.history.versions: 100000
`

const voters = 3

// member is a place in the cluster. It outlives its processes, and its node ids.
type member struct {
	*harness.Node
	slot         int
	name, engine string
	starts       atomic.Int64
	// disks are the folders that are mounted.
	disks []string
}

func (m *member) String() string { return m.name }

// cluster is three voters that reach each other through proxies, and a spare node that comes and goes.
type cluster struct {
	t       *testing.T
	random  *rand.Rand
	program string
	members []*member
	spare   *member
	// links is indexed by the caller's slot, and then the callee's.
	links  [voters][voters]*link
	client *client

	// phase is how many answers a round waits for before its fault, during it, and after it.
	phase int64
	// wakePatience is how long a watcher may lack the last change.
	wakePatience time.Duration
	// checked holds the logs of every round so far.
	checked [][]history.Log
}

// newCluster takes an engine for each voter. The spare has the last one.
func newCluster(t *testing.T, program string, random *rand.Rand, engines [voters]string) *cluster {
	if strings.Contains(fmt.Sprint(engines), "rocksdb") {
		harness.NeedRocksDB(t)
	}
	t.Logf("seed %d, engines %v", *seed, engines)
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	t.Cleanup(transport.CloseIdleConnections)
	c := &cluster{t: t, random: random, program: program, client: &client{http: &http.Client{Transport: transport}}, phase: 60, wakePatience: harness.Patience}
	for slot, engine := range append(engines[:], engines[voters-1]) {
		m := &member{Node: harness.NewNode(t), slot: slot, name: fmt.Sprintf("node %d (%s)", slot, engine), engine: engine}
		c.mountEngineDisk(m)
		t.Cleanup(func() {
			c.kill(m)
			c.unmountDisks(m)
		})
		c.members = append(c.members, m)
	}
	c.members, c.spare = c.members[:voters], c.members[voters]
	for _, from := range c.members {
		peers := []string{from.Raft}
		for _, to := range c.others(from) {
			c.links[from.slot][to.slot] = newLink(t, to.Raft)
			peers = append(peers, c.links[from.slot][to.slot].address)
		}
		from.Args = []string{"--peers", strings.Join(peers, ",")}
	}
	c.start(c.members...)
	c.awaitHealthy(c.members...)
	c.client.token = c.members[0].Token()
	return c
}

func (c *cluster) start(members ...*member) {
	for _, m := range members {
		m.starts.Add(1)
		m.StartProgram(c.program, append([]string{
			"serve", "--listen", m.HTTP, "--raft-addr", m.Raft, "--engine", m.engine,
			"--plugin-dir", filepath.Dir(harness.Binary(c.t)), "--config", m.WriteFile("application.yml", settings),
		}, m.Args...)...)
	}
}

func (c *cluster) awaitHealthy(members ...*member) {
	c.t.Helper()
	for _, m := range members {
		m.AwaitHealthy()
	}
}

func (c *cluster) others(m *member) []*member {
	return slices.DeleteFunc(slices.Clone(c.members), func(other *member) bool { return other == m })
}

// ask makes a call that is no part of the record.
func (c *cluster) ask(m *member, method, path string) answer {
	ctx, cancel := context.WithTimeout(c.t.Context(), harness.Patience/3)
	defer cancel()
	return c.client.call(ctx, m, method, path, "")
}

// view is a node's picture of the cluster.
type view struct {
	sdk.Cluster
	Self string
}

func (c *cluster) viewOf(m *member) (seen view) {
	c.t.Helper()
	harness.Eventually(c.t, "the status of "+m.name, func() error { return c.ask(m, http.MethodGet, "/v1/cluster").decode(&seen) })
	return seen
}

func (c *cluster) leader() (leader *member) {
	c.t.Helper()
	harness.Eventually(c.t, "a leader", func() error {
		for _, leader = range c.members {
			if seen := c.viewOf(leader); seen.Leader == seen.Self {
				return nil
			}
		}
		return errors.New("there is none")
	})
	return leader
}

// victim is the leader half of the time.
func (c *cluster) victim() *member {
	leader := c.leader()
	return pick(c.random, append(c.others(leader), leader, leader)...)
}

// victimWith prefers the leader, as victim does, among the members whose engine fits.
func (c *cluster) victimWith(fits func(engine string) bool) *member {
	return pick(c.random, slices.DeleteFunc(append(slices.Clone(c.members), c.leader()), func(m *member) bool { return !fits(m.engine) })...)
}

func isPlugin(engine string) bool  { return strings.HasPrefix(engine, "plugin:") }
func isDurable(engine string) bool { return !strings.HasSuffix(engine, "ristretto") }

// reroute restarts the nodes that have learnt a newcomer's real address, so that they find its proxy again.
func (c *cluster) reroute() {
	for _, from := range c.members {
		bypasses := slices.ContainsFunc(c.viewOf(from).Nodes, func(known sdk.Node) bool {
			return slices.ContainsFunc(c.others(from), func(to *member) bool {
				return known.Address == to.HTTP && known.RaftAddress != c.links[from.slot][to.slot].address
			})
		})
		if bypasses {
			from.Stop()
			c.start(from)
			c.awaitHealthy(c.members...)
		}
	}
}

// audit requires every node to hold, still, every version that any round has checked.
// More may have come since, from a write whose outcome was unknown.
func (c *cluster) audit() (found []history.Violation) {
	for _, m := range c.members {
		for round, checked := range c.checked {
			for group, log := range c.logsOf(m, shelf(round)) {
				for doc, kept := range log {
					if wanted := checked[group][doc]; !slices.Equal(kept[:min(len(kept), len(wanted))], wanted) {
						found = append(found, history.Violated(history.Durable, "%v no longer has the %d versions of %s", m, len(wanted), shelf(round).dataID(group, doc)))
					}
				}
			}
		}
	}
	return append(found, c.verify()...)
}

// verify has each node check its engine, log and snapshot, and compares their hashes.
func (c *cluster) verify() []history.Violation {
	var verdict struct {
		OK    bool
		Nodes []struct{ Hash, Problem string }
	}
	harness.Eventually(c.t, "a verdict", func() error { return c.ask(c.members[0], http.MethodPost, "/v1/cluster/verify").decode(&verdict) })
	if !verdict.OK || len(verdict.Nodes) != voters {
		return []history.Violation{history.Violated(history.NodesAgree, "%+v", verdict)}
	}
	return nil
}

// logsOf reads until two readings agree, so that a late transaction is not seen in half.
func (c *cluster) logsOf(m *member, s shelf) (logs []history.Log) {
	c.t.Helper()
	harness.Eventually(c.t, "the history on "+m.name, func() (err error) {
		before := logs
		if logs, err = c.client.logs(c.t.Context(), m, s); err == nil && !reflect.DeepEqual(logs, before) {
			return errors.New("it is changing")
		}
		return err
	})
	return logs
}
