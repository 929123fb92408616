package raft

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/keelson-config/keelson/raft/internal/logstore"
)

func (m *member) backUp() *bytes.Reader {
	taken := must(m.store.Snapshot(ctx))
	defer taken.Close()
	var backup bytes.Buffer
	must(taken.WriteTo(&backup))
	return bytes.NewReader(backup.Bytes())
}

func TestARestoreIgnoresWhatAKilledOneLeft(t *testing.T) {
	t.Parallel()
	source := startAlone(t)
	source.put("a", "wanted")
	wanted := source.backUp()
	source.put("a", "later")

	m := newMember(t)
	killed := filepath.Join(m.dataDir, "killed")
	must(Restore(killed, source.backUp()))
	expect(t, os.Rename(killed, m.settings.Dir+".restoring"), nil)
	must(Restore(m.settings.Dir, wanted))
	m.restart()
	same(t, m.read("a"), "wanted")
}

// A commit notice can take the FSM ahead of the library, whose index then names the snapshot.
// A follower that has just installed such a snapshot has a state that is ahead of its log.
func TestASnapshotThatHoldsMoreThanItsIndexSays(t *testing.T) {
	t.Parallel()
	source := startAlone(t)
	source.put("a", "1")
	named := source.store.AppliedIndex()
	for _, content := range []string{"2", "3", "4"} {
		source.put("a", content)
	}
	m := newMember(t)
	expect(t, withDisk(m.settings.Dir, func(d *logstore.Store) error {
		id := &identity{Format: folderFormat, Node: "survivor", Cluster: "old", Founders: []string{"lost", "survivor"}}
		return errors.Join(storeSnapshot(d, "lost", named, source.backUp()), d.Save(identityKey, id))
	}), nil)
	// The second start finds an engine that is ahead of the log, and rightly so.
	for range 2 {
		m.start()
		same(t, m.read("a"), "4")
		m.shutDown()
	}

	expect(t, Recover(m.settings.Dir), nil)
	m.restart()
	if revision := m.store.Revision(); revision <= source.store.Revision() {
		t.Fatalf("the revision stays at %d, so clients that hold a later one would never hear from this node", revision)
	}
	m.put("a", "5")
	cluster{m}.wantVersions("5", "4", "4", "3", "2", "1")
}
