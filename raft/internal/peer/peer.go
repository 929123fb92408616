// Package peer makes net/rpc calls to other nodes, over one connection to each. Start with [NewPool] and [Call].
package peer

import (
	"context"
	"net"
	"net/rpc"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/raft/internal/logstore"
	"github.com/keelson-config/keelson/raft/internal/mesh"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

// ServiceName is the name under which each node registers the methods that others may call.
const ServiceName = "Node"

const (
	writeTimeout  = 10 * time.Second
	noticeTimeout = 5 * time.Second
	// noticePause follows a commit notice that failed, so that a node that is down is not dialled for every entry.
	noticePause = 25 * time.Millisecond
)

// Dialer connects to a node by its id, or returns a *mesh.UnreachableError.
type Dialer func(ctx context.Context, id string, purpose mesh.Purpose) (net.Conn, error)

// Pool holds this node's connections to the others. It is safe for concurrent use.
type Pool struct {
	alive           context.Context
	dial            Dialer
	electionTimeout time.Duration
	peers           sync.Map
}

// NewPool returns a pool that dials each node when it is first called. Its background calls end with alive.
func NewPool(alive context.Context, dial Dialer, electionTimeout time.Duration) *Pool {
	return &Pool{alive: alive, dial: dial, electionTimeout: electionTimeout}
}

// peer is the client for one other node.
type peer struct {
	id string
	// sendLock is held to dial and to send. It is a channel so that a caller can give up waiting for it.
	sendLock chan struct{}
	link     *link

	latestCommit atomic.Pointer[logstore.Point]
	notifying    atomic.Bool
}

// link is a connection that knows when it has broken. net/rpc would tell that only after a call was made.
type link struct {
	net.Conn
	client *rpc.Client
	broken atomic.Bool
	// lastRead is when bytes last arrived, in Unix nanoseconds.
	lastRead atomic.Int64
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if err != nil {
		l.drop()
	}
	l.lastRead.Store(time.Now().UnixNano())
	return n, err
}

func (l *link) Write(p []byte) (int, error) {
	_ = l.SetWriteDeadline(time.Now().Add(writeTimeout)) // fails only if the write will too
	n, err := l.Conn.Write(p)
	if err != nil {
		l.drop()
	}
	return n, err
}

func (l *link) drop() {
	l.broken.Store(true)
	l.Close()
}

func (p *Pool) peer(id string) *peer {
	found, known := p.peers.Load(id)
	if !known {
		found, _ = p.peers.LoadOrStore(id, &peer{id: id, sendLock: make(chan struct{}, 1)})
	}
	return found.(*peer)
}

// Call calls a method of the node with that id. It returns a *mesh.UnreachableError if, and only if, nothing was sent.
func Call[Answer any](ctx context.Context, pool *Pool, id, method string, question any) (Answer, error) {
	var none Answer
	answer, started := new(Answer), time.Now()
	sent, used, err := pool.send(ctx, pool.peer(id), method, question, answer)
	if err != nil {
		return none, err
	}
	select {
	case <-sent.Done:
		if sent.Error != nil {
			return none, sent.Error
		}
		return *answer, nil
	case <-ctx.Done():
		// Drop a connection that has been silent throughout. After a partition, TCP would take minutes
		// to notice a dead connection or to revive a live one.
		if time.Since(started) > pool.electionTimeout/2 && used.lastRead.Load() < started.UnixNano() {
			used.drop()
		}
		return none, ctx.Err()
	}
}

func (p *Pool) send(ctx context.Context, to *peer, method string, question, answer any) (*rpc.Call, *link, error) {
	select {
	case to.sendLock <- struct{}{}:
		defer func() { <-to.sendLock }()
	case <-ctx.Done():
		return nil, nil, &mesh.UnreachableError{ID: to.id, Cause: ctx.Err()}
	}
	if to.link == nil || to.link.broken.Load() {
		conn, err := p.dial(ctx, to.id, mesh.ForCalls)
		if err != nil {
			return nil, nil, err
		}
		to.link = &link{Conn: conn}
		to.link.client = rpc.NewClient(to.link)
	}
	return to.link.client.Go(ServiceName+"."+method, question, answer, make(chan *rpc.Call, 1)), to.link, nil
}

// Answers reports whether a node answers a call within the election time-out.
func (p *Pool) Answers(id string) bool {
	ctx, cancel := context.WithTimeout(p.alive, p.electionTimeout)
	defer cancel()
	_, err := Call[uint64](ctx, p, id, "Term", uint64(0))
	return err == nil
}

// IsGone reports whether calls to a node fail outright within the timeout. A node that is merely slow is not gone.
func (p *Pool) IsGone(id string, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(p.alive, timeout)
	defer cancel()
	// The first call may only have found an old connection broken.
	for range 2 {
		if _, err := Call[uint64](ctx, p, id, "Term", uint64(0)); err == nil || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// NotifyCommit tells a node, in the background, that an entry is committed.
// Of the notices that pile up while one is being sent, only the last is sent.
func (p *Pool) NotifyCommit(id string, committed logstore.Point) {
	to := p.peer(id)
	to.latestCommit.Store(&committed)
	if to.notifying.CompareAndSwap(false, true) {
		go p.sendNotices(to)
	}
}

func (p *Pool) sendNotices(to *peer) {
	for {
		notice := to.latestCommit.Load()
		ctx, cancel := context.WithTimeout(p.alive, noticeTimeout)
		// A lost notice only costs time, because the library also tells followers of each commit.
		if _, err := Call[bool](ctx, p, to.id, "Committed", *notice); err != nil {
			wait.Sleep(ctx, noticePause)
		}
		cancel()
		to.notifying.Store(false)
		if to.latestCommit.Load() == notice || !to.notifying.CompareAndSwap(false, true) {
			return
		}
	}
}
