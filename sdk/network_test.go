package sdk_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// memoryNetwork connects clients to servers without sockets, so that a test can run under synctest, where time-outs
// take no real time. Start every server before the first client.
type memoryNetwork map[string]*memoryListener

// fakeNode starts a fake node at a new address.
func (m memoryNetwork) fakeNode(t testing.TB, revision uint64) *fakeNode {
	n := &fakeNode{lines: make(chan string)}
	n.revision.Store(revision)
	n.Server = m.serve(t, n.answer)
	return n
}

func (m memoryNetwork) serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	listener := &memoryListener{
		address: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: len(m) + 1},
		dialed:  make(chan net.Conn),
		closed:  make(chan struct{}),
	}
	m[listener.address.String()] = listener
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return server
}

func (m memoryNetwork) client() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: m.dial}}
}

func (m memoryNetwork) dial(_ context.Context, _, address string) (net.Conn, error) {
	if listener := m[address]; listener != nil {
		client, server := net.Pipe()
		select {
		case listener.dialed <- server:
			return client, nil
		case <-listener.closed:
		}
	}
	return nil, errors.New("connection refused")
}

type memoryListener struct {
	address net.Addr
	dialed  chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (l *memoryListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.dialed:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *memoryListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *memoryListener) Addr() net.Addr { return l.address }
