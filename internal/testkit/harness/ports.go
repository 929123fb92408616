package harness

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that systems give to outgoing connections, so a node that is down
// does not lose its own. Nor does it to another package's tests: a process takes a block at a time,
// and listens on its first port until it ends.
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
	for {
		if ports.next%blockSize == 0 {
			first := firstPort + blockSize*rand.IntN(blocks)
			claim, err := net.Listen("tcp", loopback(first))
			if err != nil {
				continue
			}
			ports.next, ports.claims = first+1, append(ports.claims, claim)
		}
		address := loopback(ports.next)
		ports.next++
		// A trial listener would live on for a moment in any process that is being started.
		other, err := net.Dial("tcp", address)
		if err != nil {
			return address
		}
		other.Close()
	}
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
