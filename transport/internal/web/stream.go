package web

import (
	"bufio"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/keelson-config/keelson/core/center"
)

// Sender writes whatever a stream has to send, and reports whether the stream goes on. It must write something if
// heartbeat is set, which it is on the first call too. It must not use the Request.
type Sender func(out *bufio.Writer, heartbeat bool) (more bool)

// stream is a reply that outlives its request. While it waits it holds no buffer, only a small goroutine that notices
// when the caller disconnects.
type stream struct {
	site      *Site
	conn      net.Conn
	send      Sender
	heartbeat atomic.Bool
	// wakeups counts the wake-ups that have not been served yet. The first puts the stream in the worker pool's queue.
	wakeups atomic.Int32
}

// Stream sends the headers, and calls send at once, and again whenever the watch wakes or a heartbeat is due. That
// ends when send returns false, the caller leaves or the server stops. Stream returns after the first call, and closes
// the watch at the end.
func (r *Request) Stream(watch *center.Watch, send Sender) {
	r.Header("Connection", "close")
	r.Writer.Flush()
	conn, _, err := http.NewResponseController(r.Writer).Hijack()
	if err != nil {
		watch.Close()
		return
	}
	s := &stream{site: r.Site, conn: conn, send: send}
	s.wakeups.Store(1)
	s.heartbeat.Store(true)
	watch.OnWake(s.wake)
	s.serve()
	remove := r.heartbeats.add(r.Site, s)
	go func() {
		_, _ = conn.Read(make([]byte, 1)) // the caller sends nothing more, so this returns when it leaves
		conn.Close()
		remove()
		watch.Close()
	}()
}

func (s *stream) beat() {
	s.heartbeat.Store(true)
	s.wake()
}

func (s *stream) wake() {
	if s.wakeups.Add(1) == 1 {
		s.site.workers.add(s)
	}
}

var streamBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 16<<10) }}

// serve calls send once. It leaves wakeups above zero for a stream that has ended, so that it is never queued again.
func (s *stream) serve() {
	out := streamBuffers.Get().(*bufio.Writer)
	defer streamBuffers.Put(out)
	// As with a request, a panic in one reply must not stop the node.
	defer func() {
		if cause := recover(); cause != nil {
			s.site.Logger.Error("a stream failed", "panic", cause, "stack", string(debug.Stack()))
			s.conn.Close()
		}
	}()
	answered := s.wakeups.Load()
	out.Reset(s.conn)
	more := s.send(out, s.heartbeat.Swap(false))
	if out.Flush() != nil || !more {
		s.conn.Close()
	} else if s.wakeups.Add(-answered) > 0 {
		s.site.workers.add(s)
	}
	out.Reset(nil)
}
