package raft

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/logstore"
	"github.com/keelson-config/keelson/raft/internal/stall"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

const diskRetryPause = 100 * time.Millisecond

// point names one log entry.
type point = logstore.Point

// libraryStore is the log store as hashicorp/raft sees it. The library caches its last entry, its term and the
// members, and in some places does not correct them when the store fails. In those places, libraryStore retries until
// the write succeeds.
type libraryStore struct {
	*logstore.Store
	// alive ends the retries.
	alive context.Context
	// afterWrite is told the result of every attempt to write, and afterTermSaved how long a new term took to save.
	afterWrite     func(error)
	afterTermSaved func(time.Duration)
	// busy runs while the library's main loop waits for the disk.
	busy *stall.Stopwatch

	// cachedLast is the index that the library believes to be the last.
	cachedLast atomic.Uint64
	// truncated is set between the removal of conflicting entries and the append that replaces them.
	truncated atomic.Bool
}

// write makes one attempt or, if it must succeed, as many as it takes.
func (s *libraryStore) write(mustSucceed bool, attempt func() error) error {
	if s.alive.Err() != nil {
		return errStopping
	}
	s.busy.Start()
	defer s.busy.Stop()
	for {
		err := attempt()
		s.afterWrite(err)
		if err == nil || !mustSucceed || !wait.Sleep(s.alive, diskRetryPause) {
			return err
		}
	}
}

func (s *libraryStore) StoreLog(entry *hashiraft.Log) error {
	return s.StoreLogs([]*hashiraft.Log{entry})
}

// StoreLogs must succeed after a truncation, or the library would go on voting as if it had the old entries.
// A membership change must succeed too, because a leader adopts it whether or not it was stored.
func (s *libraryStore) StoreLogs(entries []*hashiraft.Log) error {
	changesMembers := slices.ContainsFunc(entries, func(entry *hashiraft.Log) bool {
		return entry.Type == hashiraft.LogConfiguration
	})
	mustSucceed := s.truncated.Swap(false) || changesMembers
	err := s.write(mustSucceed, func() error { return s.Store.StoreLogs(entries) })
	if err == nil {
		s.cachedLast.Store(entries[len(entries)-1].Index)
	}
	return err
}

// DeleteRange must succeed for conflicting entries: after a failure, nobody knows which of them are left.
func (s *libraryStore) DeleteRange(first, last uint64) error {
	if first <= s.Snapshot().Index {
		return s.Store.DeleteRange(first, last)
	}
	s.truncated.Store(true)
	return s.write(true, func() error { return s.Store.DeleteRange(first, last) })
}

// GetLog returns placeholders for the entries that the library still believes in after a snapshot has replaced a
// longer log. Without them it would refuse every append. Their term, 0, conflicts with any leader's, so the library
// replaces them.
func (s *libraryStore) GetLog(index uint64, entry *hashiraft.Log) error {
	err := s.Store.GetLog(index, entry)
	if !errors.Is(err, hashiraft.ErrLogNotFound) || index <= s.Snapshot().Index || index > s.cachedLast.Load() {
		return err
	}
	if last, failure := s.LastIndex(); last > 0 || failure != nil {
		return err
	}
	*entry = hashiraft.Log{Index: index, Type: hashiraft.LogNoop}
	return nil
}

// SetUint64 must succeed for the current term, or the library panics.
func (s *libraryStore) SetUint64(key []byte, value uint64) error {
	if !bytes.Equal(key, currentTermKey) {
		return s.write(false, func() error { return s.Store.SetUint64(key, value) })
	}
	// Skip a term that is saved already. The library saves its term again as it starts, which must work on a full
	// disk.
	if saved, err := s.GetUint64(key); err == nil && saved == value {
		return nil
	}
	started := time.Now()
	if s.write(true, func() error { return s.Store.SetUint64(key, value) }) != nil {
		// The node is stopping. It stores no more entries or votes, so nothing will depend on the unsaved term.
		return nil
	}
	s.afterTermSaved(time.Since(started))
	return nil
}

func (s *libraryStore) Set(key, value []byte) error {
	return s.write(false, func() error { return s.Store.Set(key, value) })
}
