package raft

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"sync/atomic"

	hashiraft "github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// checkedLog stores a checksum with each entry. raft-wal verifies only its last append, and only at start.
type checkedLog struct{ *wal.WAL }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(entry *hashiraft.Log) []byte {
	header := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 17), entry.Index), entry.Term)
	sum := crc32.Update(crc32.Checksum(append(header, byte(entry.Type)), castagnoli), castagnoli, entry.Data)
	return binary.BigEndian.AppendUint32(header[:0], sum)
}

func (l checkedLog) StoreLog(entry *hashiraft.Log) error { return l.StoreLogs([]*hashiraft.Log{entry}) }

func (l checkedLog) StoreLogs(entries []*hashiraft.Log) error {
	sealed := make([]*hashiraft.Log, len(entries))
	for i, entry := range entries {
		sealed[i] = new(*entry)
		sealed[i].Extensions = checksum(entry)
	}
	return l.WAL.StoreLogs(sealed)
}

var errEntryDamaged = errors.New("it is damaged: it does not match its checksum")

func (l checkedLog) GetLog(index uint64, entry *hashiraft.Log) error {
	// raft-wal goes on serving truncated entries for as long as they are in its newest segment.
	if first, err := l.FirstIndex(); err == nil && index < first {
		return hashiraft.ErrLogNotFound
	}
	if err := l.WAL.GetLog(index, entry); err != nil {
		return err
	}
	if entry.Index != index || !slices.Equal(entry.Extensions, checksum(entry)) {
		return errEntryDamaged
	}
	entry.Extensions = nil
	return nil
}

// watchedLog reports each append, or its failure.
type watchedLog struct {
	*hashiraft.LogCache
	appended func(error)
	// alive ends the attempts to replace the entries that were last deleted, which start at deletedFrom.
	alive       context.Context
	deletedFrom atomic.Uint64
}

func (l *watchedLog) DeleteRange(first, last uint64) error {
	err := l.LogCache.DeleteRange(first, last)
	if left, _ := l.LastIndex(); err == nil && left < first {
		l.deletedFrom.Store(first)
	}
	return err
}

func (l *watchedLog) StoreLog(entry *hashiraft.Log) error {
	return l.StoreLogs([]*hashiraft.Log{entry})
}

// StoreLogs does not give up on entries that replace deleted ones. The library would
// go on believing that it has the old ones, and refuse the leader's until a restart.
func (l *watchedLog) StoreLogs(entries []*hashiraft.Log) error {
	replacing := l.deletedFrom.Swap(0) == entries[0].Index
	for {
		err := l.LogCache.StoreLogs(entries)
		if l.appended == nil {
			return err
		}
		l.appended(err)
		if err == nil || !replacing || !mesh.Pause(l.alive, appendPause) {
			return err
		}
	}
}
