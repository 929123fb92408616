package raft

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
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
