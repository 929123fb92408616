// Package mesh connects nodes by id rather than by address, over mutual TLS.
//
// Every connection opens with an exchange of cards, from which both ends learn where
// the other is. A call meant for another node, cluster or group is refused.
// Start with [New], [Mesh.Run] and [Mesh.Dial].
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
)

const greetingTimeout = 3 * time.Second

// Config describes one node's end of the mesh.
type Config struct {
	Listener net.Listener
	Secret   []byte
	// Seeds are addresses at which other nodes, and perhaps this one, may be found.
	Seeds []string
	Book  *Book
	// Card returns this node's card as it is now.
	Card func() Card
	// Serve takes over a connection that was accepted. It may block.
	Serve func(Purpose, net.Conn)
	// Removed reports whether a node has been taken out of the cluster. Dismissed is called on hearing that this one has.
	Removed   func(id string) bool
	Dismissed func()
	// Member reports whether a node is in the cluster.
	Member func(id string) bool
	// Met hears of every greeting from a node that has a cluster, be it this node's or another. It must not block for long.
	Met    func(Encounter)
	Logger *slog.Logger
}

// Encounter is a greeting from another node.
type Encounter struct {
	Card *Card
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
	// lost asks for a search, because a node was not at its address.
	lost     chan struct{}
	process  string
	missedBy atomic.Pointer[Card]
}

// New does not accept connections before Run. When alive ends, so do the listener and every connection.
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
			Pause(ctx, 100*time.Millisecond)
			continue
		}
		running.Go(func() { m.answer(conn) })
	}
}

// MissedBy returns the card of a cluster's member that looked for another at this address while this node was empty, or nil.
func (m *Mesh) MissedBy() *Card { return m.missedBy.Load() }

// Pause waits, and reports whether ctx is still alive.
func Pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// addresses are those of the nodes that may still be members, by id.
func (m *Mesh) addresses() map[string]string {
	known := m.Book.addresses()
	maps.DeleteFunc(known, func(id, _ string) bool { return m.Removed(id) })
	return known
}

func (m *Mesh) greeting() *greeting {
	card := m.Card()
	card.Process, card.Listens, card.Knows = m.process, m.Listener.Addr().String(), m.addresses()
	return &greeting{Protocol: card.Version, Card: card}
}

func (m *Mesh) answer(raw net.Conn) {
	conn := m.bind(raw, tls.Server(raw, m.tls))
	_ = conn.SetDeadline(time.Now().Add(greetingTimeout)) // fails only if the read will too
	heard, err := readGreeting(conn)
	if err != nil {
		m.Logger.Debug("dropped a connection to the Raft port", "from", raw.RemoteAddr().String(), "error", err)
		conn.Close()
		return
	}
	reply := m.greeting()
	reply.Refused = heard.refusal(&reply.Card)
	if reply.Refused == "" && m.Removed(heard.Card.ID) {
		reply.Refused, reply.Removed = "this node has been removed from the cluster", true
	}
	// A call for the node that had this address tells an empty one which cluster it was in.
	missed := heard.understands(&reply.Card) && heard.Card.Cluster != "" && reply.Card.Cluster == "" && heard.To != ""
	if missed || reply.Refused == "" && heard.Card.ID != reply.Card.ID && heard.Purpose != forLook {
		m.Book.learn(&heard.Card, "", raw.RemoteAddr())
	}
	if missed {
		m.missedBy.Store(&heard.Card)
	}
	m.meet(heard, &reply.Card, Encounter{Wanted: heard.To})
	if reply.write(conn) != nil || reply.Refused != "" || heard.Purpose.onlyGreets() || conn.SetDeadline(time.Time{}) != nil {
		conn.Close()
		return
	}
	m.Serve(heard.Purpose, conn)
}

func (m *Mesh) meet(heard *greeting, own *Card, encounter Encounter) {
	encounter.Card, encounter.Foreign = &heard.Card, heard.isForeignTo(own)
	if encounter.Foreign || heard.Card.Cluster != "" && heard.Card.Cluster == own.Cluster {
		m.Met(encounter)
	}
}

// boundConn ends with the mesh. Closing it skips TLS's farewell, which would wait on a stalled peer.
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
	if address := m.Book.Lookup(id).Address; address != "" {
		conn, _, err = m.connect(ctx, address, id, purpose)
	}
	if err != nil {
		wake.Up(m.lost)
		return nil, &UnreachableError{ID: id, Cause: err}
	}
	return conn, nil
}

func (m *Mesh) connect(ctx context.Context, address, id string, purpose Purpose) (net.Conn, *Card, error) {
	deadline := time.Now().Add(greetingTimeout)
	raw, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, nil, err
	}
	conn := m.bind(raw, tls.Client(raw, m.tls))
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	said := m.greeting()
	said.Purpose, said.To = purpose, id
	heard, err := exchange(conn, said, deadline)
	if heard != nil {
		m.meet(heard, &said.Card, Encounter{Dialled: address, Wanted: id})
	}
	if refusal, refused := errors.AsType[*RefusedError](err); refused && refusal.removed {
		m.Dismissed()
	}
	if err != nil {
		conn.Close()
		return nil, nil, fmt.Errorf("%s: %w", address, err)
	}
	if heard.Card.ID != said.Card.ID {
		m.Book.learn(&heard.Card, address, raw.RemoteAddr())
	}
	return conn, &heard.Card, nil
}

// RefusedError is the answer of a node that is up, but will not talk to this one.
type RefusedError struct {
	Reason string
	// Foreign means that it belongs to another cluster.
	Foreign bool
	// removed means that this node no longer belongs to its own.
	removed bool
}

func (e *RefusedError) Error() string { return e.Reason }

// exchange returns the other node's greeting also if that is a refusal.
func exchange(conn net.Conn, said *greeting, deadline time.Time) (*greeting, error) {
	if err := conn.SetDeadline(deadline); err != nil {
		return nil, err
	}
	err := said.write(conn)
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
	heard, err := readGreeting(conn)
	if err != nil {
		return nil, err
	}
	if heard.Refused != "" {
		foreign := heard.Card.Cluster != "" && heard.Card.Cluster != said.Card.Cluster
		return heard, &RefusedError{Reason: heard.Refused, Foreign: foreign, removed: heard.Removed}
	}
	return heard, conn.SetDeadline(time.Time{})
}
