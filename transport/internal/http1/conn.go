package http1

import (
	"bufio"
	"crypto/tls"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// readBuffer holds the headers of a usual request, and is kept while a long poll waits.
	readBuffer = 2 << 10
	// lingerTime is how long a caller may go on sending what nobody will read.
	lingerTime = 2 * time.Second
)

// conn is one connection, which answers one request at a time.
type conn struct {
	server *Server
	raw    net.Conn
	// socket is raw, or TLS over it.
	socket socket
	in     *bufio.Reader
	remote string
	tls    *tls.ConnectionState
	// busy is set by whoever comes first to an idle connection: a request, or Shutdown.
	busy atomic.Bool

	// resets is set while closing must look like a failure to the caller.
	resets bool

	presence *presence
	reply    reply
}

func newConn(server *Server, raw net.Conn) *conn {
	c := &conn{server: server, raw: raw, socket: socket{Conn: raw, writeTime: server.Limits.WriteTime}, remote: raw.RemoteAddr().String()}
	c.in = bufio.NewReaderSize(&c.socket, readBuffer)
	c.presence = newPresence(&c.socket, c.in)
	c.reply = reply{conn: c, header: http.Header{}}
	return c
}

func (c *conn) closeIfIdle() {
	if !c.busy.Swap(true) {
		c.raw.Close()
	}
}

func (c *conn) cutOff() {
	c.presence.end()
	c.raw.Close()
}

// resetOnClose chooses whether the connection ends with a TCP reset, also if the process is killed.
// A reply with neither a length nor chunks has no other way to show that it was cut short.
func (c *conn) resetOnClose(resets bool) {
	tcp, ok := c.raw.(interface{ SetLinger(seconds int) error })
	if !ok || resets == c.resets {
		return
	}
	c.resets = resets
	linger := -1
	if resets {
		linger = 0
	}
	_ = tcp.SetLinger(linger) // fails only on a closed connection
}

func (c *conn) serve() {
	defer func() {
		if cause := recover(); cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // It is panicked as it is.
			c.server.Logger.Error("a request failed", "panic", cause, "stack", string(debug.Stack()))
		}
		c.presence.end()
		switch {
		case c.reply.hijacked:
		case c.resets:
			c.raw.Close() // closing the TLS over it would announce an orderly end
		default:
			c.socket.Close()
		}
	}()
	if c.server.TLS != nil && !c.shakeHands() {
		return
	}
	c.socket.limitRead(time.Now(), c.server.Limits.HeaderTime)
	for c.awaitRequest() && c.answer() {
		c.busy.Store(false)
		if c.server.stopping.Load() {
			return
		}
		idle := time.Now()
		c.presence.stopListening(idle.Add(c.server.Limits.IdleTime))
		c.socket.limitRead(idle, c.server.Limits.IdleTime)
	}
}

func (c *conn) shakeHands() bool {
	secured := tls.Server(c.raw, c.server.TLS)
	_ = c.raw.SetDeadline(time.Now().Add(c.server.Limits.HeaderTime)) // fails only if the handshake will too
	err := secured.Handshake()
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		c.refuse(&refusal{http.StatusBadRequest, "this port speaks HTTPS; use https://"})
	}
	if err != nil {
		c.server.Logger.Debug("a TLS handshake failed", "from", c.remote, "error", err)
		return false
	}
	c.socket.Conn, c.tls = secured, new(secured.ConnectionState())
	return true
}

// awaitRequest passes over the line ends that some clients put after a body.
func (c *conn) awaitRequest() bool {
	c.socket.allowance = int64(c.server.Limits.HeaderSize - c.in.Buffered())
	for {
		next, err := c.in.Peek(1)
		if err != nil {
			return false
		}
		if next[0] != '\r' && next[0] != '\n' {
			return !c.busy.Swap(true)
		}
		_, _ = c.in.Discard(1) // it is in the buffer
	}
}

// answer reports whether the connection can take another request.
func (c *conn) answer() bool {
	began := time.Now()
	c.socket.limitRead(began, c.server.Limits.HeaderTime)
	request, refused := c.readRequest()
	if refused != nil {
		c.refuse(refused)
		return false
	}
	c.socket.allowance = math.MaxInt64
	c.reply.reset(request, began)
	if request.Body == http.NoBody {
		c.presence.allowListening()
	} else {
		c.socket.limitRead(time.Now(), c.server.Limits.BodyTime)
		c.reply.asked = &body{source: request.Body, conn: c, left: request.ContentLength, awaitsContinue: expectsContinue(request)}
		request.Body = c.reply.asked
	}

	c.server.Handler.ServeHTTP(&c.reply, request)
	if c.reply.hijacked {
		return false
	}
	reusable := c.reply.finish()
	if !c.reply.asked.finished() {
		c.linger()
	}
	return reusable
}

// linger reads on after the last reply. Closing with bytes unread would reset the connection, and the caller could lose the reply.
func (c *conn) linger() {
	if half, ok := c.socket.Conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil && c.raw.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.raw)
	}
}
