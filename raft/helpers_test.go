package raft

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// expect with a nil want asks for success.
func expect(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("error: %v; want: %v", got, want)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%+v; want: %+v", got, want)
	}
}

// eventually waits until check returns nil.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	eventually(t, func() error {
		if holds() {
			return nil
		}
		return errors.New(what)
	})
}

func saying(err error, part string) error {
	if err == nil || !strings.Contains(err.Error(), part) {
		return fmt.Errorf("want an error that says %q, got: %w", part, err)
	}
	return nil
}

// proxy is a node's address, which outlasts its restarts. It can cut off the connections made to it.
type proxy struct {
	net.Listener
	mu     sync.Mutex
	target string
	conns  []net.Conn
}

func listen() net.Listener { return must(net.Listen("tcp", "127.0.0.1:0")) }

func (p *proxy) run() {
	for from, err := p.Accept(); err == nil; from, err = p.Accept() {
		p.mu.Lock()
		if to, err := net.Dial("tcp", p.target); err != nil {
			from.Close()
		} else {
			p.conns = append(p.conns, from, to)
			go pipe(from, to)
			go pipe(to, from)
		}
		p.mu.Unlock()
	}
}

func pipe(from, to net.Conn) {
	_, _ = io.Copy(to, from)
	to.Close()
}

// route drops all connections, and sends new ones to target, or nowhere if that is empty.
func (p *proxy) route(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.target, p.conns = target, nil
}

type proxied struct {
	net.Listener
	public net.Addr
}

func (l proxied) Addr() net.Addr { return l.public }

// member is one node, over its restarts.
type member struct {
	*Node
	t        *testing.T
	store    core.ConfigStoreManager
	settings Config
	provider core.Provider
	guard    core.Guard
	dataDir  string
	proxy    *proxy
	// address is where the node really listens, and claims where it says that it does.
	address string
	claims  net.Addr

	// broken fails the engine's reads and writes, and held makes its writes wait.
	broken atomic.Bool
	held   sync.RWMutex
	// waiting counts the writes that are being held, and changes those that did more than record an index.
	waiting, changes atomic.Int32
}

var errBroken = errors.New("the engine is broken")

type memberEngine struct {
	core.Engine
	of *member
}

func (e memberEngine) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	if e.of.broken.Load() {
		return nil, errBroken
	}
	return e.Engine.Get(ctx, bucket, key)
}

func (e memberEngine) Write(ctx context.Context, batch []core.Mutation) error {
	if !e.of.held.TryRLock() {
		e.of.waiting.Add(1)
		e.of.held.RLock()
		e.of.waiting.Add(-1)
	}
	defer e.of.held.RUnlock()
	if e.of.broken.Load() {
		return errBroken
	}
	if len(batch) > 1 {
		e.of.changes.Add(1)
	}
	return e.Engine.Write(ctx, batch)
}

// hold makes the engine's writes wait until release is called.
func (m *member) hold() (release func()) {
	m.held.Lock()
	release = sync.OnceFunc(m.held.Unlock)
	m.t.Cleanup(release)
	return release
}

// newMember's election time-out is long, so that a loaded machine does not depose a leader.
func newMember(t *testing.T, adjust ...func(*member)) *member {
	m := &member{t: t, provider: leveldb.Provider, dataDir: t.TempDir(), proxy: &proxy{Listener: listen()}}
	m.claims = m.proxy.Addr()
	m.settings = Config{
		Dir: filepath.Join(m.dataDir, "raft"), Secret: []byte(strings.Repeat("s", 32)), Group: "default",
		Logger: slog.New(slog.DiscardHandler), Tuning: Tuning{ElectionTimeout: 9 * time.Second, SegmentSize: 1 << 20},
	}
	for _, change := range adjust {
		change(m)
	}
	go m.proxy.run()
	t.Cleanup(func() {
		m.crash()
		m.proxy.Close()
	})
	return m
}

func (m *member) public() string { return m.proxy.Addr().String() }

func (m *member) open() error {
	config := m.settings
	listener := listen()
	m.address, config.Listener = listener.Addr().String(), proxied{listener, m.claims}
	node, err := Open(config)
	if err != nil {
		return err
	}
	m.Node = node
	provider := m.provider
	m.store = must(core.OpenProvider(ctx, core.Provider{Name: provider.Name, Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		engine, err := provider.Open(ctx, config)
		return memberEngine{engine, m}, err
	}}, core.Options{Dir: m.dataDir, Log: node, Guard: m.guard, Logger: config.Logger}))
	return nil
}

// startUnreachable leaves the node's proxy cut.
func (m *member) startUnreachable() {
	m.t.Helper()
	expect(m.t, m.open(), nil)
	expect(m.t, m.Start(m.store), nil)
}

func (m *member) start() {
	m.t.Helper()
	m.startUnreachable()
	m.proxy.route(m.address)
}

func (m *member) shutDown() {
	if m.Node != nil {
		expect(m.t, errors.Join(m.Close(), m.store.Close()), nil)
		m.proxy.route("")
	}
}

// crash stops the node without a handover.
func (m *member) crash() {
	if m.Node != nil {
		m.stop(errStopping)
	}
	m.shutDown()
}

func (m *member) restart() {
	m.t.Helper()
	m.shutDown()
	m.start()
	eventually(m.t, m.Health)
}

func (m *member) leads() bool { return m.Err() == nil && m.epochs.leader() == m.NodeID() }

func doc(name any) core.DocID { return core.DocID{Namespace: "app", DataID: fmt.Sprint(name, ".bin")} }

func text(name any, content string) core.Write {
	return core.Write{Ops: []core.Op{{Kind: core.PutText, ID: doc(name), Text: content}}}
}

// try sends a write once, in the background.
func (m *member) try(ctx context.Context, write core.Write) <-chan error {
	outcome := make(chan error, 1)
	go func() {
		_, err := m.store.Commit(ctx, write)
		outcome <- err
	}()
	return outcome
}

// put retries under an idempotency key, as a client does.
func (m *member) put(name any, content string) {
	m.t.Helper()
	write := text(name, content)
	write.Once = core.NewIdempotency("test", rand.Text())
	eventually(m.t, func() error { return <-m.try(ctx, write) })
}

func (m *member) read(name any) (content string) {
	m.store.Read(func(v core.State) { content = v.Document(doc(name)).Text })
	return content
}

// versions returns a document's texts, newest first.
func (m *member) versions(name any) (texts []string) {
	m.t.Helper()
	for version, err := range m.store.History(ctx, doc(name)) {
		expect(m.t, err, nil)
		texts = append(texts, version.Text)
	}
	return texts
}

type cluster []*member

func newPeers(t *testing.T, size int, adjust ...func(*member)) (c cluster) {
	var peers []string
	for range size {
		c = append(c, newMember(t, adjust...))
		peers = append(peers, c[len(c)-1].public())
	}
	for _, m := range c {
		m.settings.Peers = peers
	}
	return c
}

func startCluster(t *testing.T, adjust ...func(*member)) cluster {
	t.Helper()
	c := newPeers(t, 3, adjust...)
	for _, m := range c {
		m.start()
	}
	c.elect()
	return c
}

func startAlone(t *testing.T, adjust ...func(*member)) *member {
	t.Helper()
	m := newMember(t, adjust...)
	m.restart()
	return m
}

// elect spares nodes that have just started the wait for their first election.
func (c cluster) elect() {
	c[0].t.Helper()
	for _, m := range c {
		until(m.t, "Raft runs", func() bool { return m.consensus.Load() != nil })
	}
	expect(c[0].t, c[0].consensus.campaignNow(), nil)
	c.settle()
}

// settle waits until every node is healthy and has every write.
func (c cluster) settle() {
	c[0].t.Helper()
	for _, m := range c {
		eventually(m.t, m.Health)
	}
	for _, m := range c {
		eventually(m.t, func() error { return m.Linearize(ctx) })
	}
}

// roles returns the followers in the order of the cluster's membership.
func (c cluster) roles() (leader *member, followers cluster) {
	c[0].t.Helper()
	until(c[0].t, "there is a leader", func() bool {
		at := slices.IndexFunc(c, (*member).leads)
		if at >= 0 {
			leader, followers = c[at], slices.Delete(slices.Clone(c), at, at+1)
		}
		return at >= 0
	})
	slices.SortFunc(followers, func(a, b *member) int { return strings.Compare(a.NodeID(), b.NodeID()) })
	return leader, followers
}

// wantVersions checks the document "a" on every node.
func (c cluster) wantVersions(want ...string) {
	c[0].t.Helper()
	c.settle()
	for _, m := range c {
		same(m.t, m.versions("a"), want)
	}
}

func joining(through *member) func(*member) {
	return func(m *member) { m.settings.Join = []string{through.public()} }
}

func nonVoter(m *member) { m.settings.NonVoter = true }
