//go:build linux && (amd64 || arm64)

package robustness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

const askPatience = harness.Patience / 3

// ask makes a call that is no part of the record.
func (c *cluster) ask(m *member, method, path string) answer {
	ctx, cancel := context.WithTimeout(c.t.Context(), askPatience)
	defer cancel()
	return c.client.call(ctx, m, method, path, "")
}

// askTransfer asks a node that another should lead, and hangs up when its patience ends.
func (c *cluster) askTransfer(asked *member, heirID string, patience time.Duration) answer {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	return c.client.call(ctx, asked, http.MethodPost, "/v1/cluster/transfer?to="+heirID, "")
}

// view is a node's picture of the cluster.
type view struct {
	Self  string
	Nodes []sdk.Node
	// ClusterVersion is 0 from a release that has none.
	ClusterVersion int
}

func (c *cluster) viewOf(m *member) (seen view) {
	c.t.Helper()
	harness.Eventually(c.t, "the status of "+m.name, func() error {
		return c.ask(m, http.MethodGet, "/v1/cluster").decode(&seen)
	})
	return seen
}

// raftState is what a node's metrics say of it. Unlike a view, it takes no call to another node.
type raftState struct {
	leads                         bool
	term, lastIndex, appliedIndex uint64
}

func (c *cluster) raftOf(m *member) raftState {
	c.t.Helper()
	var got answer
	harness.Eventually(c.t, "the metrics of "+m.name, func() error {
		if got = c.ask(m, http.MethodGet, "/metrics"); got.status != http.StatusOK {
			return fmt.Errorf("%v", got)
		}
		return nil
	})
	gauge := func(name string) uint64 {
		_, rest, _ := strings.Cut(got.body, "\nkeelson_raft_"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		value, err := strconv.ParseFloat(text, 64)
		must(c.t, err)
		return uint64(value)
	}
	return raftState{gauge("leader") == 1, gauge("term"), gauge("last_index"), gauge("applied_index")}
}

// term is the latest that any member knows of.
func (c *cluster) term() (latest uint64) {
	for _, m := range c.members {
		latest = max(latest, c.raftOf(m).term)
	}
	return latest
}

func (c *cluster) leader() *member { return c.leaderAmong(c.members...) }

func (c *cluster) leaderAmong(members ...*member) (leader *member) {
	c.t.Helper()
	harness.Eventually(c.t, fmt.Sprint("a leader among ", members), func() error {
		for _, leader = range members {
			if c.raftOf(leader).leads {
				return nil
			}
		}
		return errors.New("there is none")
	})
	return leader
}

// makeLeader repeats a transfer until the node leads.
func (c *cluster) makeLeader(m *member) {
	c.t.Helper()
	c.awaitCatchUp(m.name+" to lead", func() error {
		if c.raftOf(m).leads {
			return nil
		}
		return fmt.Errorf("the transfer got %v", c.askTransfer(m, c.viewOf(m).Self, askPatience))
	})
}

// victim is the leader half of the time.
func (c *cluster) victim() *member { return c.victimWith(anyStorage) }

// victimWith chooses as victim does, among the members whose storage fits and that are not spared.
func (c *cluster) victimWith(fits func(storage) bool, spared ...*member) *member {
	leader := c.leader()
	followers := c.others(leader)
	choices := append(slices.Repeat([]*member{leader}, len(followers)), followers...)
	return pick(c.random, slices.DeleteFunc(choices, func(m *member) bool {
		return !fits(m.storage) || slices.Contains(spared, m)
	})...)
}

func anyStorage(storage) bool         { return true }
func isPlugin(s storage) bool         { return strings.HasPrefix(s.engine, "plugin:") }
func isDurable(s storage) bool        { return !strings.HasSuffix(s.engine, "ristretto") }
func hasLargeSegments(s storage) bool { return s.segmentSize == "" }
