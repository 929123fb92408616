//go:build linux && (amd64 || arm64)

package robustness

import (
	"net"
	"sync"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// link is the proxy through which one node dials another. A held direction
// stalls, as on a network that drops packets, and neither end is told.
type link struct {
	address string

	mu      sync.Mutex
	changed *sync.Cond
	held    [2]bool
	open    map[net.Conn]bool
	// While refusing, the link closes new connections, but for the next one if admitsNext is set.
	refusing, admitsNext bool
}

// The directions of a link.
const (
	requests = iota
	replies
)

func newLink(t testing.TB, target string) *link {
	l := &link{address: harness.FreeAddress(), open: map[net.Conn]bool{}}
	l.changed = sync.NewCond(&l.mu)
	listener, err := net.Listen("tcp", l.address)
	must(t, err)
	t.Cleanup(func() {
		listener.Close()
		l.release(true)
	})
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(caller, target)
		}
	}()
	return l
}

func (l *link) carry(caller net.Conn, target string) {
	if !l.admit(caller) {
		caller.Close()
		return
	}
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, caller)
		caller.Close()
	}()
	if !l.pass(requests, caller) {
		return
	}
	callee, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go l.pump(replies, caller, callee, caller)
	l.pump(requests, caller, caller, callee)
}

func (l *link) admit(caller net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refusing && !l.admitsNext {
		return false
	}
	l.open[caller], l.admitsNext = true, false
	return true
}

func (l *link) pump(direction int, caller, from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if !l.pass(direction, caller) || err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// pass waits while the direction is held, and reports whether the connection still stands.
func (l *link) pass(direction int, caller net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.held[direction] && l.open[caller] {
		l.changed.Wait()
	}
	return l.open[caller]
}

func (l *link) hold(directions ...int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, direction := range directions {
		l.held[direction] = true
	}
}

// refuse resets the link's connections, and all new ones. To a caller, the callee has died.
func (l *link) refuse() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusing, l.admitsNext = true, false
	l.closeAll()
}

// admitNext makes one exception to a refusal.
func (l *link) admitNext() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.admitsNext = true
}

// release ends a hold or a refusal. What was held arrives late or, with reset, is lost with its connection.
func (l *link) release(reset bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if reset && l.held != [2]bool{} {
		l.closeAll()
	}
	l.held, l.refusing = [2]bool{}, false
	l.changed.Broadcast()
}

func (l *link) closeAll() {
	for caller := range l.open {
		caller.Close()
	}
	clear(l.open)
	l.changed.Broadcast()
}
