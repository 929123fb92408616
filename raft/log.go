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
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

const diskRetryPause = 100 * time.Millisecond

// point names one log entry.
type point = logstore.Point

// libraryStore is the log store as hashicorp/raft sees it. The library caches its last entry, its term and
// the members, and in places does not correct them when the store fails. There, this retries instead of failing.
type libraryStore struct {
	*logstore.Store
	// alive ends the retries.
	alive context.Context
	// wrote hears of every attempt to write, and savedTerm how long a new term took to save.
	wrote     func(error)
	savedTerm func(time.Duration)
	// busy runs while the library's main loop waits for the disk.
	busy *stopwatch

	// cachedLast is the index that the library takes for the last.
	cachedLast atomic.Uint64
	// truncated is set between the removal of conflicting entries and the append that replaces them.
	truncated atomic.Bool
}

// write makes one attempt or, if it must succeed, as many as it takes.
func (s *libraryStore) write(mustSucceed bool, attempt func() error) error {
	if s.alive.Err() != nil {
		return errStopping
	}
	s.busy.start()
	defer s.busy.stop()
	for {
		err := attempt()
		s.wrote(err)
		if err == nil || !mustSucceed || !mesh.Pause(s.alive, diskRetryPause) {
			return err
		}
	}
}

func (s *libraryStore) StoreLog(entry *hashiraft.Log) error {
	return s.StoreLogs([]*hashiraft.Log{entry})
}

// StoreLogs must succeed after a truncation, or the library would go on voting as if it had the old entries.
// So must a change of members, which a leader adopts whether or not it was stored.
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

// GetLog makes up the entries that the library still counts on after a snapshot has replaced a longer log.
// It would refuse every append for want of them. Their term, 0, conflicts with any leader's, so it replaces them.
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
	// The library saves its term again as it starts, which must work on a full disk.
	if saved, err := s.GetUint64(key); err == nil && saved == value {
		return nil
	}
	started := time.Now()
	if s.write(true, func() error { return s.Store.SetUint64(key, value) }) != nil {
		// The node is stopping. It stores no more entries or votes, so nothing will rest on the unsaved term.
		return nil
	}
	s.savedTerm(time.Since(started))
	return nil
}

func (s *libraryStore) Set(key, value []byte) error {
	return s.write(false, func() error { return s.Store.Set(key, value) })
}
