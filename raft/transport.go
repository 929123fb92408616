package raft

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/raft/internal/inbox"
	"github.com/keelson-config/keelson/raft/internal/mesh"
	"github.com/keelson-config/keelson/raft/internal/peer"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

const (
	networkTimeout = 10 * time.Second
	redialPause    = 100 * time.Millisecond
)

// streams gives the library the mesh's connections. A node's Raft "address" is its id,
// so the replicated membership stays true when nodes move.
type streams struct {
	alive context.Context
	self  string
	dial  peer.Dialer
	// serve takes the far end of a connection that this node makes to itself.
	serve    func(mesh.Purpose, net.Conn)
	accepted chan net.Conn
	// connectionEnded is signalled when an accepted connection ends.
	connectionEnded chan struct{}
}

type idAddress string

func (idAddress) Network() string  { return "keelson" }
func (a idAddress) String() string { return string(a) }

func (s *streams) Addr() net.Addr { return idAddress(s.self) }

// Close has nothing to do: the streams end with the node.
func (s *streams) Close() error { return nil }

func (s *streams) Accept() (net.Conn, error) {
	select {
	case conn := <-s.accepted:
		return conn, nil
	case <-s.alive.Done():
		return nil, net.ErrClosed
	}
}

func (s *streams) Dial(id hashiraft.ServerAddress, _ time.Duration) (net.Conn, error) {
	if string(id) == s.self {
		near, far := net.Pipe()
		context.AfterFunc(s.alive, func() { far.Close() })
		go s.serve(mesh.ForRaft, far)
		return near, nil
	}
	return s.dial(s.alive, string(id), mesh.ForRaft)
}

// deliver passes an incoming connection to Accept.
func (s *streams) deliver(conn net.Conn) {
	select {
	case s.accepted <- watchedConn{conn, s.connectionEnded}:
	case <-s.alive.Done():
	}
}

// watchedConn signals when it ends, which may mean that the leader has died.
type watchedConn struct {
	net.Conn
	ended chan<- struct{}
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		wake.Up(c.ended)
	}
	return n, err
}

// transport is the library's network transport, with the inbox in front of what it receives.
type transport struct {
	*hashiraft.NetworkTransport
	alive      context.Context
	self       string
	consensus  *consensus
	epochs     *epochs
	limitedLog *slog.Logger

	inbox *inbox.Inbox
	// silencedTerm is a term in which this node, as leader, sends nothing more, so that the others replace it.
	silencedTerm atomic.Uint64

	mu sync.Mutex
	// acknowledged has, for each follower, how far its log matches this node's, and in which term it said so.
	acknowledged map[string]point
}

// open starts the network transport. It is called just before Raft starts.
func (t *transport) open(streams *streams, log inbox.Log, electionTimeout time.Duration, logger hclog.Logger) {
	t.acknowledged = map[string]point{}
	t.NetworkTransport = hashiraft.NewNetworkTransportWithConfig(&hashiraft.NetworkTransportConfig{
		Stream:                  streams,
		Logger:                  logger,
		MaxPool:                 3,
		Timeout:                 networkTimeout,
		MsgpackUseNewTimeFormat: true,
		// This turns pipelining off. With one entry in flight it gains nothing, it sends a follower that
		// is behind only one batch per CommitTimeout, and it can hang after a refusal.
		MaxRPCsInFlight: 1,
	})
	t.inbox = inbox.New(t.alive, inbox.Config{Log: log, Follows: t.follows, Patience: electionTimeout / 30})
	t.NetworkTransport.SetHeartbeatHandler(t.inbox.Heartbeat)
}

func (t *transport) receive() { t.inbox.Run(t.NetworkTransport.Consumer()) }

func (t *transport) Consumer() <-chan hashiraft.RPC { return t.inbox.Consumer() }

// SetHeartbeatHandler ignores the library's handler, which is unsafe: see package inbox.
func (*transport) SetHeartbeatHandler(func(hashiraft.RPC)) {}

func (t *transport) follows(leader string, term uint64) bool {
	return t.epochs.leader() == leader && t.consensus.Load().CurrentTerm() == term
}

// AppendEntries keeps dialling a follower that is down. If the library were told of each failure, it would back off
// for up to ten seconds, and a restarted follower would wait that long.
func (t *transport) AppendEntries(id hashiraft.ServerID, target hashiraft.ServerAddress,
	request *hashiraft.AppendEntriesRequest, response *hashiraft.AppendEntriesResponse,
) error {
	// Stop once this node is deposed: the entries may have been read from a log that the new leader has since
	// changed.
	for t.leadsIn(request.Term) {
		err := t.NetworkTransport.AppendEntries(id, target, request, response)
		if err == nil && response.Success && len(request.Entries) > 0 {
			t.acknowledge(id, point{Index: request.Entries[len(request.Entries)-1].Index, Term: request.Term})
		}
		if !isUnreachable(err) || !t.consensus.isMember(string(id)) || !wait.Sleep(t.alive, redialPause) {
			return err
		}
		t.limitedLog.Warn("a follower is unreachable", "error", err)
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
	consensus := t.consensus.Load()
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

// startElectionOn has a voter, which may be this node, start an election at once.
func (t *transport) startElectionOn(id string) error {
	own := []byte(t.self)
	header := hashiraft.RPCHeader{ProtocolVersion: hashiraft.ProtocolVersionMax, ID: own, Addr: own}
	return t.TimeoutNow(hashiraft.ServerID(id), hashiraft.ServerAddress(id),
		&hashiraft.TimeoutNowRequest{RPCHeader: header}, &hashiraft.TimeoutNowResponse{})
}
