package raft

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
)

// It is not parallel, so no other node runs meanwhile.
func TestCloseHandsOverAndLeaksNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	t.Run("cluster", func(t *testing.T) {
		c := startCluster(t, func(m *member) { m.settings.ReportInterval = 10 * time.Millisecond })
		leader, followers := c.roles()
		followers[0].put("a", "1")
		leader.takeSnapshot()
		term := leader.consensus.Load().CurrentTerm()
		leader.shutDown()
		if max(followers[0].consensus.Load().CurrentTerm(), followers[1].consensus.Load().CurrentTerm()) <= term {
			t.Error("the leader stopped before a successor stood")
		}
		expect(t, <-leader.try(ctx, text("a", "2")), core.ErrUnavailable)
		followers.wantVersions("1")
		newPeers(t, 2)[0].start()
	})
	eventually(t, func() error {
		if runtime.NumGoroutine() <= before {
			return nil
		}
		stacks := make([]byte, 1<<20)
		return fmt.Errorf("there were %d goroutines before, and now:\n%s", before, stacks[:runtime.Stack(stacks, true)])
	})
}

func TestOpenRefuses(t *testing.T) {
	t.Parallel()
	m := startAlone(t)
	expect(t, saying(m.open(), "in use"), nil)
	m.shutDown()
	right := m.settings
	for reason, spoil := range map[string]func(*Config){
		"no compressor":     func(c *Config) { c.Compressor = "lz4" },
		"negative":          func(c *Config) { c.QueueLength = -1 },
		"server.raft.group": func(c *Config) { c.Group = "another" },
	} {
		spoil(&m.settings)
		expect(t, saying(m.open(), reason), nil)
		m.settings = right
	}
	m.restart()
	expect(t, m.identity.update(func(id *identity) { id.Format++ }), nil)
	m.shutDown()
	expect(t, m.open(), core.ErrNewerFormat)
}

func TestANodeThatHasNotStartedIsUnavailable(t *testing.T) {
	t.Parallel()
	m := newMember(t)
	expect(t, m.open(), nil)
	expect(t, m.Health(), core.ErrUnavailable)
	brief, cancel := context.WithTimeout(ctx, time.Millisecond)
	defer cancel()
	expect(t, <-m.try(brief, text("a", "1")), core.ErrUnavailable)
}

func TestAMemberDoesNotStartWithoutTheSecret(t *testing.T) {
	t.Parallel()
	m := startAlone(t)
	startAlone(t, joining(m), nonVoter)
	m.shutDown()
	m.settings.Secret = nil
	expect(t, m.open(), nil)
	expect(t, saying(m.Start(m.store), "KEELSON_CLUSTER_SECRET"), nil)
}
