package raft

import (
	"context"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/logstore"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

const appendPause = 100 * time.Millisecond

// point names one log entry.
type point = logstore.Point

// watchedLog reports each append, or its failure.
type watchedLog struct {
	*logstore.Store
	appended func(error)
	// alive ends the attempts to replace the entries that were last deleted, which start at deletedFrom.
	alive       context.Context
	deletedFrom atomic.Uint64
}

func (l *watchedLog) DeleteRange(first, last uint64) error {
	err := l.Store.DeleteRange(first, last)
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
		err := l.Store.StoreLogs(entries)
		l.appended(err)
		if err == nil || !replacing || !mesh.Pause(l.alive, appendPause) {
			return err
		}
	}
}
