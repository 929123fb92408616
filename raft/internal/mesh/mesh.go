// Package mesh connects nodes by id rather than by address, over mutual TLS.
//
// Every connection opens with a handshake, in which each end sends its [NodeInfo] and so learns where the other is. A
// call meant for another node, cluster or group is refused. Start with [New], [Mesh.Run] and [Mesh.Dial].
package mesh

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

const handshakeTimeout = 3 * time.Second

// Config describes one node's end of the mesh.
type Config struct {
	Listener net.Listener
	Secret   []byte
	// Seeds are addresses at which other nodes, and perhaps this one, may be found.
	Seeds    []string
	Contacts *AddressBook
	// Info describes this node as it is now.
	Info func() NodeInfo
	// Serve takes over a connection that was accepted. It may block.
	Serve func(Purpose, net.Conn)
	// IsRemoved reports whether a node has been removed from the cluster. OnRemoved is called when another node says
	// that this one has.
	IsRemoved func(id string) bool
	OnRemoved func()
	// IsMember reports whether a node is in the cluster.
	IsMember func(id string) bool
	// OnEncounter is called for every handshake with a node that has a cluster, whether this node's or another. It
	// must not block for long.
	OnEncounter func(Encounter)
	Logger      *slog.Logger
}

// Encounter describes a handshake with another node.
type Encounter struct {
	Info *NodeInfo
	// Foreign means that it belongs to another cluster.
	Foreign bool
	// Dialled is the address at which this node called it. It is empty if the other node called.
	Dialled string
	// Wanted is the id of the member for whom the call was meant, if it was for one.
	Wanted string
}

// Mesh dials and accepts connections between nodes.
type Mesh struct {
	Config
	alive context.Context
	tls   *tls.Config
	// lost triggers a search of the seeds, because a node was not at its known address.
	lost         chan struct{}
	process      string
	missedCaller atomic.Pointer[NodeInfo]
}

// New returns a Mesh, which accepts no connection before Run. When alive ends, the listener and every connection are
// closed.
func New(alive context.Context, config Config) (*Mesh, error) {
	secured, err := tlsConfig(config.Secret)
	if err != nil {
		return nil, fmt.Errorf("derive certificates from the cluster secret: %w", err)
	}
	return &Mesh{process: rand.Text(), Config: config, alive: alive, tls: secured, lost: make(chan struct{}, 1)}, nil
}

// Run accepts connections and looks for lost nodes, for as long as the mesh lives.
func (m *Mesh) Run() {
	ctx := m.alive
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { m.searchWhenLost(ctx) })
	context.AfterFunc(ctx, func() { m.Listener.Close() })
	for {
		conn, err := m.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			m.Logger.Warn("cannot accept a connection from another node", "error", err)
			wait.Sleep(ctx, 100*time.Millisecond)
			continue
		}
		running.Go(func() { m.accept(conn) })
	}
}

// MissedCaller returns the node, if any, that called this address for a member of its cluster while this node had no
// cluster. This node is then most likely that member, with an emptied data folder.
func (m *Mesh) MissedCaller() *NodeInfo { return m.missedCaller.Load() }

// addresses returns the addresses of the nodes that may still be members, by id.
func (m *Mesh) addresses() map[string]string {
	known := m.Contacts.addresses()
	maps.DeleteFunc(known, func(id, _ string) bool { return m.IsRemoved(id) })
	return known
}

func (m *Mesh) handshake() *handshake {
	info := m.Info()
	info.Process, info.Listens, info.Addresses = m.process, m.Listener.Addr().String(), m.addresses()
	return &handshake{Protocol: info.Version, Info: info}
}

func (m *Mesh) accept(raw net.Conn) {
	conn := m.bind(raw, tls.Server(raw, m.tls))
	_ = conn.SetDeadline(time.Now().Add(handshakeTimeout)) // fails only if the read will too
	received, err := readHandshake(conn)
	if err != nil {
		m.Logger.Debug("dropped a connection to the Raft port", "from", raw.RemoteAddr().String(), "error", err)
		conn.Close()
		return
	}
	reply := m.handshake()
	reply.Refused = received.refusal(&reply.Info)
	if reply.Refused == "" && m.IsRemoved(received.Info.ID) {
		reply.Refused, reply.Removed = "this node has been removed from the cluster", true
	}
	// A call for the node that used to have this address tells an emptied node which cluster it was in.
	missed := received.isCompatibleWith(&reply.Info) &&
		received.Info.Cluster != "" && reply.Info.Cluster == "" && received.To != ""
	if missed || reply.Refused == "" && received.Info.ID != reply.Info.ID && received.Purpose != forSilentProbe {
		m.Contacts.learn(&received.Info, "", raw.RemoteAddr())
	}
	if missed {
		m.missedCaller.Store(&received.Info)
	}
	m.reportEncounter(received, &reply.Info, Encounter{Wanted: received.To})
	if reply.write(conn) != nil || reply.Refused != "" || received.Purpose.isProbe() ||
		conn.SetDeadline(time.Time{}) != nil {
		conn.Close()
		return
	}
	m.Serve(received.Purpose, conn)
}

func (m *Mesh) reportEncounter(received *handshake, own *NodeInfo, encounter Encounter) {
	encounter.Info, encounter.Foreign = &received.Info, received.isForeignTo(own)
	if encounter.Foreign || received.Info.Cluster != "" && received.Info.Cluster == own.Cluster {
		m.OnEncounter(encounter)
	}
}

// boundConn is closed when the mesh stops. Close skips TLS's closing alert, which would block on a stalled peer.
type boundConn struct {
	net.Conn
	raw    net.Conn
	unbind func() bool
}

func (m *Mesh) bind(raw, secured net.Conn) *boundConn {
	return &boundConn{Conn: secured, raw: raw, unbind: context.AfterFunc(m.alive, func() { raw.Close() })}
}

func (c *boundConn) Close() error {
	c.unbind()
	return c.raw.Close()
}

// UnreachableError means that no connection was made, so nothing was sent.
type UnreachableError struct {
	ID    string
	Cause error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach node %s: %v", e.ID, e.Cause)
}

// Dial connects to a node, or returns an *UnreachableError.
func (m *Mesh) Dial(ctx context.Context, id string, purpose Purpose) (net.Conn, error) {
	var conn net.Conn
	err := errors.New("its address is not known")
	if address := m.Contacts.Lookup(id).Address; address != "" {
		conn, _, err = m.connect(ctx, address, id, purpose)
	}
	if err != nil {
		wake.Up(m.lost)
		return nil, &UnreachableError{ID: id, Cause: err}
	}
	return conn, nil
}

func (m *Mesh) connect(ctx context.Context, address, id string, purpose Purpose) (net.Conn, *NodeInfo, error) {
	deadline := time.Now().Add(handshakeTimeout)
	raw, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, nil, err
	}
	conn := m.bind(raw, tls.Client(raw, m.tls))
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	sent := m.handshake()
	sent.Purpose, sent.To = purpose, id
	received, err := exchange(conn, sent, deadline)
	if received != nil {
		m.reportEncounter(received, &sent.Info, Encounter{Dialled: address, Wanted: id})
	}
	if refusal, refused := errors.AsType[*RefusedError](err); refused && refusal.removed {
		m.OnRemoved()
	}
	if err != nil {
		conn.Close()
		return nil, nil, fmt.Errorf("%s: %w", address, err)
	}
	if received.Info.ID != sent.Info.ID {
		m.Contacts.learn(&received.Info, address, raw.RemoteAddr())
	}
	return conn, &received.Info, nil
}

// RefusedError is the answer of a node that is up, but refuses to talk to this one.
type RefusedError struct {
	Reason string
	// Foreign means that it belongs to another cluster.
	Foreign bool
	// removed means that this node has been removed from its own cluster.
	removed bool
}

func (e *RefusedError) Error() string { return e.Reason }

// exchange sends this node's handshake and reads the other's. It returns that even when it is a refusal.
func exchange(conn net.Conn, sent *handshake, deadline time.Time) (*handshake, error) {
	if err := conn.SetDeadline(deadline); err != nil {
		return nil, err
	}
	err := sent.write(conn)
	failure, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if untrusted && slices.Contains(failure.UnverifiedCertificates[0].DNSNames, serverName) {
		return nil, &RefusedError{Reason: "its KEELSON_CLUSTER_SECRET is not the same as this node's"}
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain || untrusted {
		return nil, &RefusedError{Reason: "this is not a Keelson Raft port; is it an HTTP address?"}
	}
	if err != nil {
		return nil, err
	}
	received, err := readHandshake(conn)
	if err != nil {
		return nil, err
	}
	if received.Refused != "" {
		foreign := received.Info.Cluster != "" && received.Info.Cluster != sent.Info.Cluster
		return received, &RefusedError{Reason: received.Refused, Foreign: foreign, removed: received.Removed}
	}
	return received, conn.SetDeadline(time.Time{})
}
