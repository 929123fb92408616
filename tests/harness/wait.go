package harness

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

// Patience is how long any condition may take. It only matters when a test is failing.
const Patience = 90 * time.Second

// Eventually waits until the condition returns nil, and fails the test with its last error if it never does.
func Eventually(t testing.TB, what string, condition func() error) {
	t.Helper()
	for giveUp := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
	}
}

// Ports come from below the range that systems give to outgoing connections,
// so a node that is down does not lose its own.
const firstPort, portCount = 15000, 15000

var (
	portOffset = rand.IntN(portCount)
	portsTaken atomic.Int64
)

// FreeAddress returns a loopback address that nothing listens on, and that no other caller gets.
func FreeAddress() string {
	for {
		address := "127.0.0.1:" + strconv.Itoa(firstPort+(portOffset+int(portsTaken.Add(1)))%portCount)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}
