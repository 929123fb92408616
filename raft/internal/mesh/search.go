package mesh

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/keelson-config/keelson/raft/internal/wait"
)

const searchPause = 500 * time.Millisecond

// ProbeResult is the outcome of probing one address: the NodeInfo of the node there, or an error.
type ProbeResult struct {
	Address string
	Info    *NodeInfo
	Err     error
}

// Search probes every seed, and returns their answers in the seeds' order.
func (m *Mesh) Search(ctx context.Context) []ProbeResult {
	return m.probe(ctx, m.Seeds, nil, forProbe)
}

// Announce tells every node in the address book where this one is now, and returns their answers.
func (m *Mesh) Announce(ctx context.Context) []ProbeResult {
	var addresses []string
	members := map[string]string{}
	for id, address := range m.addresses() {
		addresses = append(addresses, address)
		if m.IsMember(id) {
			members[address] = id
		}
	}
	return m.probe(ctx, addresses, members, forProbe)
}

// probe makes a handshake with each address. It names the member that it expects there, so that a node which has
// taken over that member's address finds out.
func (m *Mesh) probe(ctx context.Context, addresses []string, members map[string]string,
	purpose Purpose,
) []ProbeResult {
	answers := make([]ProbeResult, len(addresses))
	var probes sync.WaitGroup
	for i, address := range addresses {
		probes.Go(func() {
			var conn net.Conn
			answer := ProbeResult{Address: address}
			conn, answer.Info, answer.Err = m.connect(ctx, address, members[address], purpose)
			if answer.Err == nil {
				conn.Close()
			}
			if _, refused := errors.AsType[*RefusedError](answer.Err); refused {
				m.Logger.Warn("a peer refuses this node", "error", answer.Err)
			}
			answers[i] = answer
		})
	}
	probes.Wait()
	return answers
}

func (m *Mesh) searchWhenLost(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.lost:
			m.Search(ctx)
			wait.Sleep(ctx, searchPause)
		}
	}
}
