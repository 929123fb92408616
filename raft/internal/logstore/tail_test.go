package logstore

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	hashiraft "github.com/hashicorp/raft"
	"github.com/hashicorp/raft-wal/metadb"
)

func TestAPowerCutDuringTheAppendThatSealsASegment(t *testing.T) {
	t.Parallel()
	// The append ends with an index frame of three entries, 24 bytes, and a commit frame, 8 bytes.
	for name, lose := range map[string]func(written []byte){
		"its commit frame": func(written []byte) { clear(written[len(written)-8:]) },
		"the index's body": func(written []byte) { clear(written[len(written)-24 : len(written)-8]) },
		"both":             func(written []byte) { clear(written[len(written)-24:]) },
	} {
		t.Run(name, func(t *testing.T) {
			config := &Config{Dir: t.TempDir(), SegmentSize: 4096}
			expect(t, session(t, config, 10, 20).Close(), nil)
			listPath := filepath.Join(config.Dir, "log", metadb.FileName)
			listBefore := must(os.ReadFile(listPath))
			expect(t, session(t, config, 5000).Close(), nil)

			expect(t, os.WriteFile(listPath, listBefore, 0o600), nil)
			segments := must(filepath.Glob(filepath.Join(config.Dir, "log", "*.wal")))
			for _, next := range segments[1:] {
				expect(t, os.Remove(next), nil)
			}
			written := must(os.ReadFile(segments[0]))
			lose(written)
			expect(t, os.WriteFile(segments[0], written, 0o600), nil)

			expect(t, session(t, config, 30).Close(), nil)
			s := session(t, config)
			defer s.Close()
			for i, size := range []int{10, 20, 30} {
				var entry hashiraft.Log
				expect(t, s.GetLog(uint64(i+1), &entry), nil)
				same(t, len(entry.Data), size)
			}
		})
	}
}

func TestDebrisIsErasedByTheNextAppendAndNoSooner(t *testing.T) {
	t.Parallel()
	config := &Config{Dir: t.TempDir(), NoSync: true, SegmentSize: 4096} // With NoSync, no zeros are written ahead.
	expect(t, session(t, config, 10).Close(), nil)
	path := must(filepath.Glob(filepath.Join(config.Dir, "log", "*.wal")))[0]
	written, debris := must(os.ReadFile(path)), []byte("the end of an append whose start was lost")
	copy(written[2048:], debris)
	expect(t, os.WriteFile(path, written, 0o600), nil)

	expect(t, session(t, config).Close(), nil)
	same(t, must(os.ReadFile(path)), written)
	expect(t, session(t, config, 10).Close(), nil)
	same(t, bytes.Contains(must(os.ReadFile(path)), debris), false)
}
