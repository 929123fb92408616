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
	// readBuffer fits the headers of a usual request. It is small because every waiting long poll keeps one.
	readBuffer = 2 << 10
	// lingerTime is how long input is read and discarded after the last reply. See linger.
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
	// busy decides the race for an idle connection between a new request and Shutdown. The one that sets it wins.
	busy atomic.Bool

	// resets is set while closing the connection would send a TCP reset. See resetOnClose.
	resets bool

	ctx   *connContext
	reply reply
}

func newConn(server *Server, raw net.Conn) *conn {
	c := &conn{server: server, raw: raw, remote: raw.RemoteAddr().String()}
	c.socket = socket{Conn: raw, writeTime: server.Limits.WriteTime}
	c.in = bufio.NewReaderSize(&c.socket, readBuffer)
	c.ctx = newConnContext(&c.socket, c.in)
	c.reply = reply{conn: c, header: http.Header{}}
	return c
}

func (c *conn) closeIfIdle() {
	if !c.busy.Swap(true) {
		c.raw.Close()
	}
}

func (c *conn) abort() {
	c.ctx.cancel()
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
		cause := recover()
		if cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // Handlers never wrap it.
			c.server.Logger.Error("a request failed", "panic", cause, "stack", string(debug.Stack()))
		}
		c.ctx.cancel()
		switch {
		case c.reply.hijacked:
		case c.resets:
			c.raw.Close() // closing the TLS over it would announce an orderly end
		default:
			c.socket.Close()
		}
	}()
	if c.server.TLS != nil && !c.handshake() {
		return
	}
	c.socket.readWithin(time.Now(), c.server.Limits.HeaderTime)
	for c.awaitRequest() && c.answer() {
		c.busy.Store(false)
		if c.server.stopping.Load() {
			return
		}
		idle := time.Now()
		c.ctx.stopWatching(idle.Add(c.server.Limits.IdleTime))
		c.socket.readWithin(idle, c.server.Limits.IdleTime)
	}
}

func (c *conn) handshake() bool {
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

// awaitRequest waits for the first byte of a request, and reports whether to serve it.
// It skips the line ends that some clients put after a body.
func (c *conn) awaitRequest() bool {
	c.socket.readLimit = int64(c.server.Limits.HeaderSize - c.in.Buffered())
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

// answer serves one request, and reports whether the connection can take another request.
func (c *conn) answer() bool {
	began := time.Now()
	c.socket.readWithin(began, c.server.Limits.HeaderTime)
	request, refused := c.readRequest()
	if refused != nil {
		c.refuse(refused)
		return false
	}
	c.socket.readLimit = math.MaxInt64
	c.reply.reset(request, began)
	if request.Body == http.NoBody {
		c.ctx.allowWatching()
	} else {
		c.socket.readWithin(time.Now(), c.server.Limits.BodyTime)
		c.reply.requestBody = &body{
			source: request.Body, conn: c, left: request.ContentLength, awaitsContinue: expectsContinue(request),
		}
		request.Body = c.reply.requestBody
	}

	c.server.Handler.ServeHTTP(&c.reply, request)
	if c.reply.hijacked {
		return false
	}
	reusable := c.reply.finish()
	if !c.reply.requestBody.finished() {
		c.linger()
	}
	return reusable
}

// linger discards input for a while after the last reply. Closing a socket
// that has unread bytes resets the connection, and the client could then lose the reply.
func (c *conn) linger() {
	half, ok := c.socket.Conn.(interface{ CloseWrite() error })
	if !ok || half.CloseWrite() != nil {
		return
	}
	if c.raw.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.raw)
	}
}
