package raft

import (
	"os"
	"testing"

	"github.com/keelson-config/keelson/core"
)

// rollBackRaftFolder writes "a", and gives the stopped node its Raft folder from before that write.
func (m *member) rollBackRaftFolder(c cluster, content string) (current string) {
	m.shutDown()
	older := m.t.TempDir()
	expect(m.t, os.CopyFS(older, os.DirFS(m.settings.Dir)), nil)
	m.restart()
	m.put("a", content)
	c.settle()
	m.shutDown()
	current, m.settings.Dir = m.settings.Dir, older
	return current
}

func TestANodeDoesNotStartOnARaftFolderThatIsOlderThanItsEngine(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	for name, start := range map[string]func(*testing.T) cluster{
		"alone":             func(t *testing.T) cluster { return cluster{startAlone(t)} },
		"alone, not synced": func(t *testing.T) cluster { return cluster{startAlone(t, unsynced)} },
		"a member":          func(t *testing.T) cluster { return startCluster(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t)
			m := c[0]
			current := m.rollBackRaftFolder(c, "only in the engine")
			for range 2 {
				expect(t, m.open(), nil)
				err := m.Start(m.store)
				expect(t, err, core.ErrRefused)
				expect(t, saying(err, "is older than the engine"), nil)
				same(t, m.read("a"), "only in the engine")
				m.shutDown()
			}
			m.settings.Dir = current
			m.restart()
			c.wantVersions("only in the engine")
		})
	}
}

func unsynced(m *member) { m.settings.NoSync = true }

func TestAMemberThatDoesNotSyncCatchesUpAfterLosingItsLastEntries(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	c := startCluster(t, unsynced)
	c[0].rollBackRaftFolder(c, "1")
	c[1].put("a", "2")
	c[0].start()
	c.wantVersions("2", "1")
}
