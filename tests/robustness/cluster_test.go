//go:build linux && (amd64 || arm64)

package robustness

import (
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

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
	"github.com/keelson-config/keelson/tests/robustness/internal/history"
)

// settings keep every version, for the checker, and so little log that snapshots are always in play.
const settings = `
server.raft.snapshot-interval: 1
keelson.raft.trailing-logs: 128
keelson.history.versions: 100000
`

// build is a keelson program, and the folder of its plugins.
type build struct {
	program, plugins string
	// fixedSegments is set if it lacks the setting for the size of the log's segments.
	fixedSegments bool
}

func currentBuild(t *testing.T) build {
	return build{program: harness.Binary(t), plugins: filepath.Dir(harness.Binary(t))}
}

func buildAt(t *testing.T, commit string) build {
	program := harness.BinaryAt(t, commit)
	return build{program: program, plugins: filepath.Dir(program), fixedSegments: commit == harness.PreviousRelease}
}

// storage is how a node keeps its data.
type storage struct {
	engine string
	// segmentSize is empty for the default, which no test writes enough to fill.
	segmentSize string
}

const smallestSegment = "4KiB"

func (s storage) String() string { return strings.TrimSpace(s.engine + " " + s.segmentSize) }

// member is a place in the cluster. It outlives its processes, and its node ids.
type member struct {
	*harness.Node
	storage
	slot int
	name string
	// build and moreSettings are for the next start.
	build        build
	moreSettings string
	starts       atomic.Int64
	// disk decides the node's disk calls.
	disk disk
	// mounts are the folders that are file systems of their own.
	mounts []string
}

func (m *member) String() string { return m.name }

// cluster is voters that reach each other through proxies, and a spare node that comes and goes.
type cluster struct {
	t       *testing.T
	random  *rand.Rand
	members []*member
	spare   *member
	links   map[route]*link
	client  *client
	// load is that of the round being played, or of the last.
	load *load

	// phase is how many answers a round waits for before its fault, during it, and after it.
	phase int64
	// wakePatience is how long a watcher may lack the last change.
	wakePatience time.Duration
	// checked holds the logs of every round so far.
	checked [][]history.Log
}

// route is one node dialling another.
type route struct{ caller, callee *member }

// newCluster starts a voter for each storage. The spare has the last one.
func newCluster(t *testing.T, b build, random *rand.Rand, voters ...storage) *cluster {
	if strings.Contains(fmt.Sprint(voters), "rocksdb") {
		harness.NeedRocksDB(t)
	}
	t.Logf("seed %d, storage %q", *seed, voters)
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	t.Cleanup(transport.CloseIdleConnections)
	c := &cluster{
		t: t, random: random, links: map[route]*link{}, client: &client{http: &http.Client{Transport: transport}},
		phase: 60, wakePatience: harness.Patience,
	}
	for slot, s := range voters {
		c.members = append(c.members, c.newMember(slot, b, s))
	}
	c.spare = c.newMember(len(voters), b, voters[len(voters)-1])
	for _, from := range c.members {
		peers := []string{from.Raft}
		for _, to := range c.others(from) {
			c.links[route{from, to}] = newLink(t, to.Raft)
			peers = append(peers, c.links[route{from, to}].address)
		}
		from.Args = []string{"--peers", strings.Join(peers, ",")}
	}
	c.start(c.members...)
	c.awaitHealthy(c.members...)
	c.client.token = c.members[0].Token()
	return c
}

func (c *cluster) newMember(slot int, b build, s storage) *member {
	m := &member{Node: harness.NewNode(c.t), storage: s, slot: slot, name: fmt.Sprintf("node %d (%v)", slot, s), build: b}
	c.t.Logf("%v listens on %s", m, m.HTTP)
	c.trapDiskCalls(m)
	c.mountEngineDisk(m)
	c.t.Cleanup(func() {
		c.kill(m)
		m.disk.heal()
		c.unmountDisks(m)
	})
	return m
}

func (c *cluster) start(members ...*member) {
	for _, m := range members {
		text := settings + m.moreSettings
		if m.segmentSize != "" && !m.build.fixedSegments {
			text += "keelson.raft.segment-size: " + m.segmentSize
		}
		m.starts.Add(1)
		m.StartProgram(m.build.program, append([]string{
			"serve", "--listen", m.HTTP, "--raft-addr", m.Raft, "--engine", m.engine,
			"--plugin-dir", m.build.plugins, "--config", m.WriteFile("application.yml", text),
		}, m.Args...)...)
	}
}

func (c *cluster) restart(m *member) {
	c.t.Helper()
	m.Stop()
	c.start(m)
	c.awaitHealthy(c.members...)
}

func (c *cluster) awaitHealthy(members ...*member) {
	c.t.Helper()
	for _, m := range members {
		c.awaitCatchUp(m.name+" to be healthy", func() error {
			if !m.Running() {
				c.t.Fatalf("%v is not running", m)
			}
			return m.Health()
		})
	}
}

// awaitCatchUp waits for a condition that needs a node to catch up, and stops the writes meanwhile if that takes long.
// With so little log kept, a slow node would otherwise need the next snapshot whenever it has installed one.
func (c *cluster) awaitCatchUp(what string, condition func() error) {
	c.t.Helper()
	if within(3*time.Second, func() bool { return condition() == nil }) {
		return
	}
	if c.load != nil {
		wasReadOnly := c.load.readOnly.Swap(true)
		defer c.load.readOnly.Store(wasReadOnly)
	}
	harness.Eventually(c.t, what, condition)
}

func (c *cluster) others(than ...*member) []*member {
	return slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return slices.Contains(than, m) })
}

// reroute restarts the nodes that have learnt a newcomer's real address, so that they find its proxy again.
func (c *cluster) reroute() {
	for _, from := range c.members {
		bypasses := slices.ContainsFunc(c.viewOf(from).Nodes, func(known sdk.Node) bool {
			return slices.ContainsFunc(c.others(from), func(to *member) bool {
				return known.Address == to.HTTP && known.RaftAddress != c.links[route{from, to}].address
			})
		})
		if bypasses {
			c.restart(from)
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
	return append(found, c.verify(c.members[0])...)
}

// verify, asked of one node, has each check its engine, log and snapshot, and compares their hashes.
func (c *cluster) verify(asked *member) []history.Violation {
	var verdict struct {
		OK    bool
		Nodes []struct{ Hash, Problem string }
	}
	harness.Eventually(c.t, "a verdict", func() error { return c.ask(asked, http.MethodPost, "/v1/cluster/verify").decode(&verdict) })
	if !verdict.OK || len(verdict.Nodes) != len(c.members) {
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
