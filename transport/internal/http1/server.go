// Package http1 serves HTTP/1.1 connections to an [http.Handler]. Requests are read by
// [http.ReadRequest]; what differs from [http.Server] is the loop around it, which for an
// ordinary request starts no goroutine, moves no deadline, and makes one write. Start with [Server].
package http1

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Limits bound the time and memory that one connection can take. All are required.
type Limits struct {
	// HeaderSize covers the request line and the headers.
	HeaderSize int
	// HeaderTime runs from a request's first byte to the end of its headers,
	// and BodyTime from there to the end of its body.
	HeaderTime, BodyTime time.Duration
	// WriteTime is how long the client may take to accept each part of a reply.
	WriteTime time.Duration
	// IdleTime is how long a connection is kept between requests.
	IdleTime time.Duration
}

// Server answers on the connections of one listener. Set its fields before Serve.
type Server struct {
	Handler http.Handler
	// TLS, if set, makes the server speak HTTPS only.
	TLS    *tls.Config
	Limits Limits
	Logger *slog.Logger

	stopping atomic.Bool
	running  sync.WaitGroup
	mu       sync.Mutex
	listener net.Listener
	conns    map[*conn]struct{}
}

// acceptPause avoids a busy loop while Accept fails, as when the process is out of file descriptors.
const acceptPause = 100 * time.Millisecond

// Serve answers requests until Shutdown, and then returns nil.
func (s *Server) Serve(listener net.Listener) error {
	defer listener.Close()
	s.mu.Lock()
	s.listener, s.conns = listener, map[*conn]struct{}{}
	s.mu.Unlock()
	for failing := false; !s.stopping.Load(); {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			s.start(socket)
		case s.stopping.Load():
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			if !failing {
				s.Logger.Warn("cannot accept connections for now", "error", err)
			}
			time.Sleep(acceptPause)
		}
		failing = err != nil
	}
	return nil
}

func (s *Server) start(socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Load() {
		socket.Close()
		return
	}
	c := newConn(s, socket)
	s.conns[c] = struct{}{}
	s.running.Go(func() {
		c.serve()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
}

// Shutdown lets the requests in progress finish. When ctx ends, it closes the connections that are left.
// It leaves hijacked connections alone: whoever hijacked one must close it.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.stopping.Store(true)
	if s.listener != nil {
		s.listener.Close()
	}
	s.mu.Unlock()
	s.eachConn((*conn).closeIfIdle)

	finished := make(chan struct{})
	go func() {
		s.running.Wait()
		close(finished)
	}()
	select {
	case <-finished:
	case <-ctx.Done():
		s.eachConn((*conn).abort)
	}
}

func (s *Server) eachConn(visit func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		visit(c)
	}
}
