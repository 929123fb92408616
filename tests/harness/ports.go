package harness

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that systems give to outgoing connections, so a node that is down does not lose its own.
// Nor does it to another package's tests: a process takes a block at a time, and listens on its first port until it ends.
const firstPort, blocks, blockSize = 15000, 150, 100

var ports struct {
	sync.Mutex
	next   int
	claims []net.Listener
}

// FreeAddress returns a loopback address that nothing listens on, and that no other caller gets.
func FreeAddress() string {
	ports.Lock()
	defer ports.Unlock()
	for ; ; ports.next++ {
		claiming := ports.next%blockSize == 0
		if claiming {
			ports.next = firstPort + blockSize*rand.IntN(blocks)
		}
		address := "127.0.0.1:" + strconv.Itoa(ports.next)
		switch listener, err := net.Listen("tcp", address); {
		case claiming && err != nil:
			ports.next = -1
		case claiming:
			ports.claims = append(ports.claims, listener)
		case err == nil:
			listener.Close()
			ports.next++
			return address
		}
	}
}
