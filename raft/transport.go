package raft

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/inbox"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

const (
	networkTimeout = 10 * time.Second
	redialPause    = 100 * time.Millisecond
)

// streams gives the library the mesh's connections. A node's Raft "address" is its id,
// so the replicated membership stays true when nodes move.
type streams struct {
	node     *Node
	accepted chan net.Conn
}

type idAddress string

func (idAddress) Network() string  { return "keelson" }
func (a idAddress) String() string { return string(a) }

func (s *streams) Addr() net.Addr { return idAddress(s.node.NodeID()) }

// Close has nothing to do: the streams end with the node.
func (s *streams) Close() error { return nil }

func (s *streams) Accept() (net.Conn, error) {
	select {
	case conn := <-s.accepted:
		return conn, nil
	case <-s.node.alive.Done():
		return nil, net.ErrClosed
	}
}

func (s *streams) Dial(id hashiraft.ServerAddress, _ time.Duration) (net.Conn, error) {
	if string(id) == s.node.NodeID() {
		near, far := net.Pipe()
		context.AfterFunc(s.node.alive, func() { far.Close() })
		go s.node.serve(mesh.ForRaft, far)
		return near, nil
	}
	return s.node.mesh.Dial(s.node.alive, string(id), mesh.ForRaft)
}

// serve takes a connection from the mesh, once Raft runs.
func (n *Node) serve(purpose mesh.Purpose, conn net.Conn) {
	select {
	case <-n.running:
	case <-n.alive.Done():
		return
	}
	if purpose == mesh.ForCalls {
		n.calls.ServeConn(conn)
		return
	}
	select {
	case n.streams.accepted <- watchedConn{conn, n.connectionEnded}:
	case <-n.alive.Done():
	}
}

// transport is the library's network transport, with the inbox in front of what it receives.
type transport struct {
	*hashiraft.NetworkTransport
	node  *Node
	inbox *inbox.Inbox
	// silencedTerm is a term in which this node, as leader, sends nothing more.
	silencedTerm atomic.Uint64

	mu sync.Mutex
	// acknowledged has, for each follower, how far its log matches this node's, and in which term it said so.
	acknowledged map[string]point
}

func (n *Node) newTransport() *transport {
	t := &transport{node: n, acknowledged: map[string]point{}}
	t.NetworkTransport = hashiraft.NewNetworkTransportWithConfig(&hashiraft.NetworkTransportConfig{
		Stream:                  n.streams,
		Logger:                  n.consensusLog,
		MaxPool:                 3,
		Timeout:                 networkTimeout,
		MsgpackUseNewTimeFormat: true,
		// No pipeline. With one entry in flight it gains nothing, it feeds a follower that
		// is behind only one batch per CommitTimeout, and it can hang after a refusal.
		MaxRPCsInFlight: 1,
	})
	t.inbox = inbox.New(n.alive, inbox.Config{Log: n.disk, Follows: t.follows, Patience: n.config.ElectionTimeout / 30})
	t.NetworkTransport.SetHeartbeatHandler(t.inbox.Heartbeat)
	return t
}

func (t *transport) receive() { t.inbox.Run(t.NetworkTransport.Consumer()) }

func (t *transport) Consumer() <-chan hashiraft.RPC { return t.inbox.Consumer() }

// SetHeartbeatHandler ignores the library's handler, which is unsafe: see package inbox.
func (*transport) SetHeartbeatHandler(func(hashiraft.RPC)) {}

func (t *transport) follows(leader string, term uint64) bool {
	return t.node.reign.Load().leader == leader && t.node.consensus.Load().CurrentTerm() == term
}

// AppendEntries keeps dialling a follower that is down. Told of each failure, the library
// would back off for up to ten seconds, and so leave a restarted follower waiting that long.
func (t *transport) AppendEntries(id hashiraft.ServerID, target hashiraft.ServerAddress,
	request *hashiraft.AppendEntriesRequest, response *hashiraft.AppendEntriesResponse,
) error {
	// A deposed leader's entries may have been read from a log that its successor has changed since.
	for t.leadsIn(request.Term) {
		err := t.NetworkTransport.AppendEntries(id, target, request, response)
		if err == nil && response.Success && len(request.Entries) > 0 {
			t.acknowledge(id, point{Index: request.Entries[len(request.Entries)-1].Index, Term: request.Term})
		}
		if !isUnreachable(err) || !t.node.isMember(string(id)) || !mesh.Pause(t.node.alive, redialPause) {
			return err
		}
		t.node.noisyLog.Warn("a follower is unreachable", "error", err)
	}
	return errNotLeader
}

func (t *transport) InstallSnapshot(id hashiraft.ServerID, target hashiraft.ServerAddress,
	request *hashiraft.InstallSnapshotRequest, response *hashiraft.InstallSnapshotResponse, data io.Reader,
) error {
	err := t.NetworkTransport.InstallSnapshot(id, target, request, response, data)
	if err == nil && response.Success {
		t.acknowledge(id, point{Index: request.LastLogIndex, Term: request.Term})
	}
	return err
}

func isUnreachable(err error) bool {
	_, unreachable := errors.AsType[*mesh.UnreachableError](err)
	return unreachable
}

func (t *transport) leadsIn(term uint64) bool {
	consensus := t.node.consensus.Load()
	return consensus != nil && consensus.State() == hashiraft.Leader && consensus.CurrentTerm() == term &&
		t.silencedTerm.Load() != term
}

func (t *transport) acknowledge(id hashiraft.ServerID, last point) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last.Term >= t.acknowledged[string(id)].Term {
		t.acknowledged[string(id)] = last
	}
}

func (t *transport) hasAcknowledged(id string, entry point) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.acknowledged[id].Term == entry.Term && t.acknowledged[id].Index >= entry.Index
}

// askToStand has a voter, which may be this node, start an election at once.
func (t *transport) askToStand(id string) error {
	own := []byte(t.node.NodeID())
	header := hashiraft.RPCHeader{ProtocolVersion: hashiraft.ProtocolVersionMax, ID: own, Addr: own}
	return t.TimeoutNow(hashiraft.ServerID(id), hashiraft.ServerAddress(id),
		&hashiraft.TimeoutNowRequest{RPCHeader: header}, &hashiraft.TimeoutNowResponse{})
}
