package logstore

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	hashiraft "github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/metadb"
)

// folderAfter returns a closed folder in which the steps were taken, and what it holds.
func folderAfter(t *testing.T, steps ...step) (Config, content) {
	config := Config{Dir: t.TempDir(), SegmentSize: 4096}
	store := must(Open(config))
	var model content
	for _, s := range steps {
		expect(t, s.runOn(store), nil)
		model = model.after(s)
	}
	expect(t, store.Close(), nil)
	return config, model
}

var ordinarySteps = []step{
	{Action: doSet, Key: "CurrentTerm", Value: "12345678"},
	{Action: doAppend, First: 1, Term: 1, Sizes: []int{100, 100, 4000}},
	{Action: doAppend, First: 4, Term: 1, Sizes: []int{3000, 2000}},
	{Action: doAppend, First: 6, Term: 1, Sizes: []int{500}},
	{Action: doAppend, First: 7, Term: 1, Sizes: []int{500}},
	{Action: doSnapshot, Last: 2, Term: 1},
	{Action: doDelete, First: 1, Last: 1},
}

// openChecked opens a folder with the checks of a node's start, but with no hint of how long the log was.
func openChecked(config Config) (content, error) {
	store, err := Open(config)
	if err != nil {
		return content{}, err
	}
	defer store.Close()
	if err := store.CheckSnapshot(); err != nil {
		return content{}, err
	}
	return readContent(store)
}

func TestALostOrShortFileIsNamed(t *testing.T) {
	t.Parallel()
	const missing = -1
	for name, steps := range map[string][]step{
		"a log after a snapshot": ordinarySteps,
		"only a snapshot":        {{Action: doSnapshot, Last: 9, Term: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			config, want := folderAfter(t, steps...)
			paths := append(must(fs.Glob(os.DirFS(config.Dir), "log/*")), must(fs.Glob(os.DirFS(config.Dir), "snapshots/*/*"))...)
			for _, relative := range paths {
				path := filepath.Join(config.Dir, relative)
				whole := must(os.ReadFile(path))
				for _, length := range []int{missing, 0, 1, 32, 40, 600, 4095, 4096, 8192, 12288, 16384, 20480, len(whole) - 9} {
					if length == missing {
						expect(t, os.Remove(path), nil)
					} else {
						expect(t, os.Truncate(path, int64(min(length, len(whole)))), nil)
					}
					found, err := openChecked(config)
					if err == nil && !found.equal(want) || err != nil && !strings.Contains(err.Error(), path) {
						t.Fatalf("with %s at length %d: %v, error: %v", relative, length, found, err)
					}
					// Nothing was erased if the file alone mends the folder.
					expect(t, os.WriteFile(path, whole, 0o600), nil)
					if found := must(openChecked(config)); !found.equal(want) {
						t.Fatalf("after %s was at length %d: %v; want: %v", relative, length, found, want)
					}
				}
			}
		})
	}
}

func TestAMetaFileOfNonsenseIsNamed(t *testing.T) {
	t.Parallel()
	config, _ := folderAfter(t, ordinarySteps...)
	path := filepath.Join(config.Dir, "log", metadb.FileName)
	whole := must(os.ReadFile(path))
	for _, keep := range []int{0, 2 * os.Getpagesize()} {
		nonsense := append(bytes.Clone(whole[:keep]), bytes.Repeat([]byte{0xEE}, len(whole)-keep)...)
		expect(t, os.WriteFile(path, nonsense, 0o600), nil)
		_, err := Open(config)
		expect(t, err, ErrDamaged)
		same(t, strings.Contains(err.Error(), path), true)
	}
}

func TestAnOlderListErasesNoSegment(t *testing.T) {
	t.Parallel()
	config := &Config{Dir: t.TempDir(), SegmentSize: 4096}
	expect(t, session(t, config, 10).Close(), nil)
	path := filepath.Join(config.Dir, "log", metadb.FileName)
	older := must(os.ReadFile(path))
	expect(t, session(t, config, 5000, 10).Close(), nil)
	expect(t, os.WriteFile(path, older, 0o600), nil)
	_, err := Open(*config)
	expect(t, err, ErrDamaged)
	same(t, len(must(filepath.Glob(filepath.Join(config.Dir, "log", "*.wal")))), 2)
}

func TestAnAppendThatWouldLeaveAGapIsRefused(t *testing.T) {
	t.Parallel()
	config, _ := folderAfter(t, step{Action: doSnapshot, Last: 9, Term: 2})
	store := must(Open(config))
	defer store.Close()
	if store.StoreLog(&hashiraft.Log{Index: 11, Term: 2}) == nil {
		t.Fatal("the log does not continue the snapshot")
	}
	expect(t, store.StoreLog(&hashiraft.Log{Index: 10, Term: 2}), nil)
}

// Earlier releases read wal-meta.db through raft-wal alone.
func TestRaftWALReadsTheFolder(t *testing.T) {
	t.Parallel()
	config, want := folderAfter(t, ordinarySteps...)
	plain := must(wal.Open(filepath.Join(config.Dir, "log")))
	same(t, string(must(plain.Get([]byte("CurrentTerm")))), want.Values["CurrentTerm"])
	for _, summary := range want.Entries {
		var entry hashiraft.Log
		expect(t, plain.GetLog(summary.Index, &entry), nil)
		same(t, summarize(&entry), summary)
	}
	expect(t, errors.Join(plain.SetUint64([]byte("number"), 258), plain.Close()), nil)
	store := must(Open(config))
	defer store.Close()
	same(t, must(store.GetUint64([]byte("number"))), 258)
}
