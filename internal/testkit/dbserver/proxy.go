package dbserver

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy stands before a server, and can fall silent as a failed network does:
// from then on it accepts connections and reads from them, but passes nothing on and closes none.
type Proxy struct {
	// Address is the host:port for clients.
	Address string

	listener net.Listener
	trigger  func(sent []byte) bool
	silent   atomic.Bool
	running  sync.WaitGroup

	mu     sync.Mutex
	conns  []net.Conn
	closed bool
}

// NewProxy returns a proxy that falls silent at the first piece that a client sends for which trigger
// is true, and does not pass that piece on. trigger is called by one goroutine at a time.
func NewProxy(t testing.TB, server string, trigger func(sent []byte) bool) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	p := &Proxy{Address: listener.Addr().String(), listener: listener, trigger: trigger}
	t.Cleanup(p.Close)
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if p.adopt(client) && !p.Silent() {
				p.connect(client, server)
			}
		}
	})
	return p
}

// Silent reports whether the proxy has fallen silent.
func (p *Proxy) Silent() bool { return p.silent.Load() }

// Close ends every connection.
func (p *Proxy) Close() {
	p.listener.Close()
	p.mu.Lock()
	p.closed = true
	for _, conn := range p.conns {
		conn.Close()
	}
	p.mu.Unlock()
	p.running.Wait()
}

func (p *Proxy) adopt(conn net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		conn.Close()
		return false
	}
	p.conns = append(p.conns, conn)
	return true
}

func (p *Proxy) connect(client net.Conn, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil || !p.adopt(server) {
		client.Close()
		return
	}
	p.running.Go(func() { p.relay(client, server, p.inspect) })
	p.running.Go(func() { p.relay(server, client, func([]byte) {}) })
}

func (p *Proxy) inspect(sent []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.Silent() && p.trigger(sent) {
		p.silent.Store(true)
	}
}

func (p *Proxy) relay(from, to net.Conn, inspect func([]byte)) {
	buffer := make([]byte, 64<<10)
	for {
		size, err := from.Read(buffer)
		if err != nil {
			break
		}
		inspect(buffer[:size])
		if !p.Silent() {
			_, _ = to.Write(buffer[:size]) // the other direction's read fails too
		}
	}
	if !p.Silent() {
		to.Close()
	}
}
