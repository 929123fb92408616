package logstore

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"time"

	hashiraft "github.com/hashicorp/raft"
)

// This file says what a store must hold after each step of a workload, and reads what it does hold.

type action string

const (
	doOpen     action = "open" // It closes the store first, if that is open.
	doAppend   action = "append"
	doDelete   action = "delete"
	doSet      action = "set"
	doSnapshot action = "snapshot"
)

// step is one call of the store.
type step struct {
	Action      action
	First, Last uint64 // The range to delete. An append starts at First, and a snapshot ends at Last.
	Term        uint64
	Sizes       []int // Of the entries to append.
	Key, Value  string
}

func (s step) entries() []*hashiraft.Log {
	var entries []*hashiraft.Log
	for i, size := range s.Sizes {
		index := s.First + uint64(i)
		entries = append(entries, &hashiraft.Log{Index: index, Term: s.Term, Data: filler(index, s.Term, size)})
	}
	return entries
}

func filler(index, term uint64, size int) []byte {
	word := fmt.Appendf(nil, "<%d %d %d>", index, term, size)
	return bytes.Repeat(word, size/len(word)+1)[:size]
}

func snapshotContent(at Point) []byte { return filler(at.Index, at.Term, 5000) }

func (s step) runOn(store *Store) error {
	switch s.Action {
	case doAppend:
		return store.StoreLogs(s.entries())
	case doDelete:
		return store.DeleteRange(s.First, s.Last)
	case doSet:
		if s.Value == "" {
			return store.Set([]byte(s.Key), nil)
		}
		return store.Set([]byte(s.Key), []byte(s.Value))
	case doSnapshot:
		time.Sleep(time.Millisecond) // The library names a snapshot by the millisecond, and a retry needs a new name.
		sink, err := store.Snapshots.Create(1, s.Last, s.Term, hashiraft.Configuration{}, 0, nil)
		if err != nil {
			return err
		}
		if _, err := sink.Write(snapshotContent(Point{s.Last, s.Term})); err != nil {
			return errors.Join(err, sink.Cancel())
		}
		return sink.Close()
	}
	return fmt.Errorf("unknown action %q", s.Action)
}

// content is all that a store holds.
type content struct {
	Entries  []entrySummary
	Snapshot Point
	Values   map[string]string
}

type entrySummary struct {
	Point
	Sum uint32
}

func summarize(entry *hashiraft.Log) entrySummary {
	return entrySummary{Point{entry.Index, entry.Term}, crc32.ChecksumIEEE(entry.Data)}
}

var valueKeys = []string{"CurrentTerm", "LastVoteTerm", "LastVoteCand", "contacts"}

func (c content) String() string {
	return fmt.Sprintf("entries %v, snapshot %v, values %.12q", c.Entries, c.Snapshot, c.Values)
}

func (c content) equal(other content) bool {
	return slices.Equal(c.Entries, other.Entries) && c.Snapshot == other.Snapshot && maps.Equal(c.Values, other.Values)
}

// last is the entry that the next append follows.
func (c content) last() Point {
	if len(c.Entries) == 0 {
		return c.Snapshot
	}
	return c.Entries[len(c.Entries)-1].Point
}

// withoutObsoleteLog drops a log that does not lead to the snapshot.
func (c content) withoutObsoleteLog() content {
	leads := slices.ContainsFunc(c.Entries, func(e entrySummary) bool {
		return e.Point == c.Snapshot || e == c.Entries[0] && e.Index == c.Snapshot.Index+1
	})
	if !leads {
		c.Entries = nil
	}
	return c
}

// after is the model: what a step makes of the content.
func (c content) after(s step) content {
	c.Entries = slices.Clone(c.Entries)
	switch s.Action {
	case doAppend:
		for _, entry := range s.entries() {
			c.Entries = append(c.Entries, summarize(entry))
		}
	case doDelete:
		c.Entries = slices.DeleteFunc(c.Entries, func(e entrySummary) bool { return s.First <= e.Index && e.Index <= s.Last })
	case doSnapshot:
		c.Snapshot = Point{s.Last, s.Term}
		c = c.withoutObsoleteLog()
	case doSet:
		values := map[string]string{}
		maps.Copy(values, c.Values)
		values[s.Key] = s.Value
		if s.Key == "LastVoteTerm" {
			values["LastVoteCand"] = "" // A vote in a new term is never one for the old candidate.
		}
		maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
		c.Values = values
	}
	return c
}

// readContent reads everything, and fails if the store's answers disagree with each other.
func readContent(store *Store) (content, error) {
	found := content{Snapshot: store.Snapshot(), Values: map[string]string{}}
	first, last, err := store.Range()
	if err != nil {
		return found, err
	}
	for index := max(first, 1) - 1; index <= last+1; index++ {
		var entry hashiraft.Log
		err := store.GetLog(index, &entry)
		if inRange := index != 0 && first <= index && index <= last; inRange && err == nil {
			found.Entries = append(found.Entries, summarize(&entry))
		} else if inRange || !errors.Is(err, hashiraft.ErrLogNotFound) {
			return found, errors.Join(fmt.Errorf("entry %d of a log from %d to %d", index, first, last), err)
		}
	}
	for _, key := range valueKeys {
		value, err := store.Get([]byte(key))
		if err != nil {
			return found, err
		}
		if value != nil {
			found.Values[key] = string(value)
		}
	}
	return found, errors.Join(store.CheckEntries(first), store.CheckWhole(found.Snapshot.Index, 0), checkSnapshot(store))
}

func checkSnapshot(store *Store) error {
	listed, err := store.Snapshots.List()
	if err != nil || len(listed) == 0 && store.Snapshot().Index == 0 {
		return err
	}
	if len(listed) != 1 {
		return fmt.Errorf("%d snapshots are listed", len(listed))
	}
	meta, source, err := store.Snapshots.Open(listed[0].ID)
	if err != nil {
		return err
	}
	defer source.Close()
	data, err := io.ReadAll(source)
	if (Point{meta.Index, meta.Term}) != store.Snapshot() || !bytes.Equal(data, snapshotContent(store.Snapshot())) {
		return errors.Join(fmt.Errorf("the listed snapshot %s is not that of %v", meta.ID, store.Snapshot()), err)
	}
	return nil
}
