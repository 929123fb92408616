package http1

import (
	"bufio"
	"context"
	"errors"
	"os"
	"sync"
	"time"
)

// listenAfter is how long a request runs before it is worth a goroutine to hear its caller leave.
const listenAfter = 100 * time.Millisecond

// presence is the context of a connection's requests: it ends when the caller leaves.
// It listens for that only during a request that has consulted it, and then lasted.
type presence struct {
	context.Context
	end    context.CancelFunc
	socket *socket
	in     *bufio.Reader

	mu sync.Mutex
	// allowed is set while nobody else reads from the connection.
	allowed, armed bool
	timer          *time.Timer
	listening      sync.WaitGroup
}

func newPresence(s *socket, in *bufio.Reader) *presence {
	ctx, end := context.WithCancel(context.Background())
	return &presence{Context: ctx, end: end, socket: s, in: in}
}

func (p *presence) Done() <-chan struct{} {
	p.arm()
	return p.Context.Done()
}

func (p *presence) Err() error {
	p.arm()
	return p.Context.Err()
}

func (p *presence) allowListening() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.allowed = true
}

func (p *presence) arm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.armed || !p.allowed {
		return
	}
	p.armed = true
	p.listening.Add(1)
	if p.timer == nil {
		p.timer = time.AfterFunc(listenAfter, p.listen)
	} else {
		p.timer.Reset(listenAfter)
	}
}

func (p *presence) listen() {
	defer p.listening.Done()
	p.mu.Lock()
	if !p.allowed {
		p.mu.Unlock()
		return
	}
	p.socket.readBy = time.Time{}
	p.socket.setReadDeadline(time.Time{})
	p.mu.Unlock()
	// What arrives is the next request, and stays in the buffer.
	if _, err := p.in.Peek(1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		p.end()
	}
}

// stopListening returns once the connection is free to be read from. A read that has begun goes on until the deadline.
func (p *presence) stopListening(deadline time.Time) {
	p.mu.Lock()
	armed := p.armed
	p.allowed, p.armed = false, false
	p.mu.Unlock()
	switch {
	case !armed:
	case p.timer.Stop():
		p.listening.Done()
	default:
		_ = p.socket.SetReadDeadline(deadline) // fails only if the read has too
		p.listening.Wait()
		p.socket.readSet = deadline
	}
}
