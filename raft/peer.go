package raft

import (
	"context"
	"net"
	"net/rpc"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// peer is the one connection that carries all of this node's calls to another.
type peer struct {
	node *Node
	id   string
	// turn is a lock that a context can give up on. It is held to dial and to send.
	turn chan struct{}
	link *link

	latestCommit atomic.Pointer[point]
	notifying    atomic.Bool
}

// link knows when it has broken, which net/rpc does not tell before a call is made.
type link struct {
	net.Conn
	client *rpc.Client
	broken atomic.Bool
	// heard is when bytes last arrived, in Unix nanoseconds.
	heard atomic.Int64
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if err != nil {
		l.drop()
	}
	l.heard.Store(time.Now().UnixNano())
	return n, err
}

func (l *link) Write(p []byte) (int, error) {
	_ = l.SetWriteDeadline(time.Now().Add(networkTimeout)) // fails only if the write will too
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

func (n *Node) peer(id string) *peer {
	found, known := n.peers.Load(id)
	if !known {
		found, _ = n.peers.LoadOrStore(id, &peer{node: n, id: id, turn: make(chan struct{}, 1)})
	}
	return found.(*peer)
}

// call returns a *mesh.UnreachableError if, and only if, nothing was sent.
func call[Answer any](ctx context.Context, to *peer, method string, question any) (Answer, error) {
	var none Answer
	answer, started := new(Answer), time.Now()
	sent, used, err := to.send(ctx, method, question, answer)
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
		// After a partition, TCP would take minutes to notice a dead connection or revive a live one.
		if time.Since(started) > to.node.config.ElectionTimeout/2 && used.heard.Load() < started.UnixNano() {
			used.drop()
		}
		return none, ctx.Err()
	}
}

func (p *peer) send(ctx context.Context, method string, question, answer any) (*rpc.Call, *link, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, nil, &mesh.UnreachableError{ID: p.id, Cause: ctx.Err()}
	}
	if p.link == nil || p.link.broken.Load() {
		conn, err := p.node.mesh.Dial(ctx, p.id, mesh.ForCalls)
		if err != nil {
			return nil, nil, err
		}
		p.link = &link{Conn: conn}
		p.link.client = rpc.NewClient(p.link)
	}
	return p.link.client.Go(serviceName+"."+method, question, answer, make(chan *rpc.Call, 1)), p.link, nil
}

// notify sends a commit notice in the background. Notices that pile up become the last one.
func (p *peer) notify(committed point) {
	p.latestCommit.Store(&committed)
	if p.notifying.CompareAndSwap(false, true) {
		go p.sendNotices()
	}
}

func (p *peer) sendNotices() {
	for {
		notice := p.latestCommit.Load()
		ctx, cancel := context.WithTimeout(p.node.alive, leaderWait)
		// A lost notice costs only time: the library tells of the commit too.
		if _, err := call[bool](ctx, p, "Committed", *notice); err != nil {
			mesh.Pause(ctx, retryPause)
		}
		cancel()
		p.notifying.Store(false)
		if p.latestCommit.Load() == notice || !p.notifying.CompareAndSwap(false, true) {
			return
		}
	}
}
