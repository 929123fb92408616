package http1

import (
	"bufio"
	"context"
	"errors"
	"os"
	"sync"
	"time"
)

// watchAfter is how long a request must run before a goroutine is started to notice its client disconnecting.
const watchAfter = 100 * time.Millisecond

// connContext is the context of all requests on a connection. It is cancelled when the client disconnects.
// Noticing that takes a goroutine blocked in a read, which would be a large part of a quick request's cost. So
// the goroutine starts only if the handler has called Done or Err, and is still running watchAfter later.
type connContext struct {
	context.Context
	cancel context.CancelFunc
	socket *socket
	in     *bufio.Reader

	mu sync.Mutex
	// allowed is set while nobody else reads from the connection.
	allowed bool
	// armed is set once the timer has been started for this request.
	armed    bool
	timer    *time.Timer
	watching sync.WaitGroup
}

func newConnContext(s *socket, in *bufio.Reader) *connContext {
	ctx, cancel := context.WithCancel(context.Background())
	return &connContext{Context: ctx, cancel: cancel, socket: s, in: in}
}

func (c *connContext) Done() <-chan struct{} {
	c.arm()
	return c.Context.Done()
}

func (c *connContext) Err() error {
	c.arm()
	return c.Context.Err()
}

// allowWatching is called once the whole request, with its body, has been read.
func (c *connContext) allowWatching() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.allowed = true
}

func (c *connContext) arm() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.armed || !c.allowed {
		return
	}
	c.armed = true
	c.watching.Add(1)
	if c.timer == nil {
		c.timer = time.AfterFunc(watchAfter, c.watch)
	} else {
		c.timer.Reset(watchAfter)
	}
}

func (c *connContext) watch() {
	defer c.watching.Done()
	c.mu.Lock()
	if !c.allowed {
		c.mu.Unlock()
		return
	}
	c.socket.readBy = time.Time{}
	c.socket.setReadDeadline(time.Time{})
	c.mu.Unlock()
	// Any data that arrives belongs to the next request, and Peek leaves it in the buffer.
	if _, err := c.in.Peek(1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		c.cancel()
	}
}

// stopWatching returns once the connection is free to be read from. If the watching goroutine is already
// in its read, stopWatching waits until that read gets data or reaches the deadline.
func (c *connContext) stopWatching(deadline time.Time) {
	c.mu.Lock()
	armed := c.armed
	c.allowed, c.armed = false, false
	c.mu.Unlock()
	switch {
	case !armed:
	case c.timer.Stop():
		c.watching.Done()
	default:
		_ = c.socket.SetReadDeadline(deadline) // fails only if the read has too
		c.watching.Wait()
		c.socket.readSet = deadline
	}
}
