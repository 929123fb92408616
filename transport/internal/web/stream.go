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

// Sender writes what a stream has to tell, and reports whether the stream goes on. If the stream
// has just begun or is due a pulse, it must write something. It may not use the Request.
type Sender func(out *bufio.Writer, pulse bool) (more bool)

// stream is a reply that outlives its request. While it waits it holds no buffer, and only a small goroutine that listens for its caller's leaving.
type stream struct {
	site  *Site
	conn  net.Conn
	send  Sender
	pulse atomic.Bool
	// calls counts the wakings that are not yet answered. The first puts the stream in the crew's queue.
	calls atomic.Int32
}

// Stream sends the headers, and then calls send, at once and whenever the watch wakes or a pulse is due,
// until it says so, the caller leaves or the server stops. It takes the watch over, and returns after the first call.
func (r *Request) Stream(watch *center.Watch, send Sender) {
	r.Header("Connection", "close")
	r.Writer.Flush()
	conn, _, err := http.NewResponseController(r.Writer).Hijack()
	if err != nil {
		watch.Close()
		return
	}
	s := &stream{site: r.Site, conn: conn, send: send}
	s.calls.Store(1)
	s.pulse.Store(true)
	watch.OnWake(s.wake)
	s.serve()
	remove := r.pulses.add(r.Site, s)
	go func() {
		_, _ = conn.Read(make([]byte, 1)) // a caller has nothing more to say
		conn.Close()
		remove()
		watch.Close()
	}()
}

func (s *stream) beat() {
	s.pulse.Store(true)
	s.wake()
}

func (s *stream) wake() {
	if s.calls.Add(1) == 1 {
		s.site.crew.add(s)
	}
}

var streamBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 16<<10) }}

// serve leaves calls above zero for a stream that has ended, so that it is never queued again.
func (s *stream) serve() {
	out := streamBuffers.Get().(*bufio.Writer)
	defer streamBuffers.Put(out)
	// As with a request, a fault in one reply must not end the node.
	defer func() {
		if cause := recover(); cause != nil {
			s.site.Logger.Error("a stream failed", "panic", cause, "stack", string(debug.Stack()))
			s.conn.Close()
		}
	}()
	answered := s.calls.Load()
	out.Reset(s.conn)
	more := s.send(out, s.pulse.Swap(false))
	if out.Flush() != nil || !more {
		s.conn.Close()
	} else if s.calls.Add(-answered) > 0 {
		s.site.crew.add(s)
	}
	out.Reset(nil)
}
