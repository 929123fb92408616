package raft

import (
	"context"
	"errors"
	"net"
	"time"

	hashiraft "github.com/hashicorp/raft"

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

func (s *streams) Addr() net.Addr { return idAddress(s.node.Owner()) }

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
	if string(id) == s.node.Owner() {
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

// patientTransport keeps dialling a follower that is down. Told of each failure, the library
// would back off for up to ten seconds, and so leave a restarted follower waiting that long.
type patientTransport struct {
	*hashiraft.NetworkTransport
	node *Node
}

func (t patientTransport) AppendEntries(id hashiraft.ServerID, target hashiraft.ServerAddress,
	args *hashiraft.AppendEntriesRequest, response *hashiraft.AppendEntriesResponse,
) error {
	err := t.NetworkTransport.AppendEntries(id, target, args, response)
	for isUnreachable(err) && t.stillReplicates(id, args.Term) && mesh.Pause(t.node.alive, redialPause) {
		t.node.noisyLog.Warn("a follower is unreachable", "error", err)
		err = t.NetworkTransport.AppendEntries(id, target, args, response)
	}
	return err
}

func isUnreachable(err error) bool {
	_, unreachable := errors.AsType[*mesh.UnreachableError](err)
	return unreachable
}

func (t patientTransport) stillReplicates(id hashiraft.ServerID, term uint64) bool {
	consensus := t.node.consensus.Load()
	return consensus != nil && consensus.State() == hashiraft.Leader && consensus.CurrentTerm() == term && t.node.isMember(string(id))
}

func (n *Node) newTransport() patientTransport {
	return patientTransport{node: n, NetworkTransport: hashiraft.NewNetworkTransportWithConfig(&hashiraft.NetworkTransportConfig{
		Stream:                  n.streams,
		Logger:                  n.consensusLog,
		MaxPool:                 3,
		Timeout:                 networkTimeout,
		MsgpackUseNewTimeFormat: true,
		// No pipeline. With one entry in flight it gains nothing, it feeds a follower that
		// is behind only one batch per CommitTimeout, and it can hang after a refusal.
		MaxRPCsInFlight: 1,
	})}
}
