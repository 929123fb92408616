// Package inbox stands between the network and hashicorp/raft's main loop, and closes
// gaps in how that library handles a leader's messages. Start with [New].
//
// The library's own shortcut for heartbeats changes its term and role on another goroutine. A leader
// that is deposed that way can stamp an entry with its successor's term, and replicas then diverge.
// Here every change happens on the main loop.
//
// The library also knows nothing of the entries that a snapshot has replaced. It rejects an append that follows such
// an entry. The leader then sends a snapshot, and to install that the library deletes entries that it has already
// acknowledged.
package inbox

import (
	"context"
	"io"
	"slices"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// Log is what an Inbox needs to know of the node's log.
type Log interface {
	// Snapshot returns the last entry in the latest snapshot.
	Snapshot() logstore.Point
	// Holds reports whether the log has that entry.
	Holds(logstore.Point) bool
}

// Config describes the node behind an Inbox.
type Config struct {
	Log Log
	// Follows reports whether the node already follows that leader in that term.
	Follows func(leader string, term uint64) bool
	// Patience is how long a heartbeat waits for the main loop before it is answered without it.
	Patience time.Duration
}

// Inbox passes messages on to the library, one at a time.
type Inbox struct {
	Config
	alive context.Context
	// mainLoop has no buffer, so a completed send also shows that the library has finished with the previous message.
	mainLoop chan hashiraft.RPC
}

// New returns an Inbox that works until alive ends.
func New(alive context.Context, config Config) *Inbox {
	return &Inbox{Config: config, alive: alive, mainLoop: make(chan hashiraft.RPC)}
}

// Consumer is the channel that the library reads.
func (i *Inbox) Consumer() <-chan hashiraft.RPC { return i.mainLoop }

// Run takes every message but heartbeats from the network.
func (i *Inbox) Run(network <-chan hashiraft.RPC) {
	for {
		select {
		case <-i.alive.Done():
			return
		case rpc := <-network:
			switch request := rpc.Command.(type) {
			case *hashiraft.AppendEntriesRequest:
				fitToLog(request, i.Log.Snapshot().Index)
				i.deliver(rpc)
			case *hashiraft.InstallSnapshotRequest:
				i.offerSnapshot(rpc, request)
			default:
				i.deliver(rpc)
			}
		}
	}
}

func (i *Inbox) deliver(rpc hashiraft.RPC) {
	select {
	case i.mainLoop <- rpc:
	case <-i.alive.Done():
	}
}

// Heartbeat takes a heartbeat from the network. While the main loop waits for the disk, one that would
// change nothing is answered here, so that a slow disk does not cost the leader its majority.
func (i *Inbox) Heartbeat(rpc hashiraft.RPC) {
	select {
	case i.mainLoop <- rpc:
		return
	case <-time.After(i.Patience):
	}
	request := rpc.Command.(*hashiraft.AppendEntriesRequest)
	if !i.Follows(string(request.ID), request.Term) {
		i.deliver(rpc)
		return
	}
	rpc.Respond(&hashiraft.AppendEntriesResponse{Term: request.Term, Success: true}, nil)
}

// fitToLog rewrites an append so that the library does with it what the Raft paper says.
func fitToLog(request *hashiraft.AppendEntriesRequest, snapshotIndex uint64) {
	// The library would commit up to the end of its own log, which may differ from the leader's past this request.
	lastSent := request.PrevLogEntry + uint64(len(request.Entries))
	request.LeaderCommitIndex = min(request.LeaderCommitIndex, lastSent)

	// A snapshot holds only committed entries, and those are the same on every leader. So there is nothing to check.
	if request.PrevLogEntry <= snapshotIndex {
		request.PrevLogEntry, request.PrevLogTerm = 0, 0
		request.Entries = slices.DeleteFunc(request.Entries, func(entry *hashiraft.Log) bool {
			return entry.Index <= snapshotIndex
		})
	}
}

// offerSnapshot passes a snapshot on only if this node lacks the snapshot's last entry. Otherwise the node keeps its
// log, and the leader is told that the snapshot was installed.
func (i *Inbox) offerSnapshot(rpc hashiraft.RPC, request *hashiraft.InstallSnapshotRequest) {
	i.awaitMainLoop()
	last := logstore.Point{Index: request.LastLogIndex, Term: request.LastLogTerm}
	if last.Index > i.Log.Snapshot().Index && !i.Log.Holds(last) {
		i.deliver(rpc)
		return
	}
	// The snapshot's last entry is committed already, so this answer commits nothing new, whichever leader asks.
	go func() {
		_, err := io.Copy(io.Discard, rpc.Reader)
		rpc.Respond(&hashiraft.InstallSnapshotResponse{Term: request.Term, Success: true}, err)
	}()
}

// awaitMainLoop returns once the library has finished with every earlier message. It sends an append of term 0, which
// the library ignores.
func (i *Inbox) awaitMainLoop() {
	i.deliver(hashiraft.RPC{Command: &hashiraft.AppendEntriesRequest{}, RespChan: make(chan hashiraft.RPCResponse, 1)})
}
