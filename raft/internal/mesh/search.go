package mesh

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"
)

const searchPause = 500 * time.Millisecond

// Answer is what a seed said to a probe: its card, or an error.
type Answer struct {
	Address string
	Card    *Card
	Err     error
}

// Search probes every seed, and returns their answers in the seeds' order.
func (m *Mesh) Search(ctx context.Context) []Answer {
	return m.probe(ctx, m.Seeds, nil, forProbe)
}

// Announce tells every node in the book where this one is now, and returns their answers.
func (m *Mesh) Announce(ctx context.Context) []Answer {
	var addresses []string
	members := map[string]string{}
	for id, address := range m.addresses() {
		addresses = append(addresses, address)
		if m.Member(id) {
			members[address] = id
		}
	}
	return m.probe(ctx, addresses, members, forProbe)
}

// probe names the member that it expects at an address, so that a node which has taken its place hears of that.
func (m *Mesh) probe(ctx context.Context, addresses []string, members map[string]string, purpose Purpose) []Answer {
	answers := make([]Answer, len(addresses))
	var probes sync.WaitGroup
	for i, address := range addresses {
		probes.Go(func() {
			var conn net.Conn
			answer := Answer{Address: address}
			if conn, answer.Card, answer.Err = m.connect(ctx, address, members[address], purpose); answer.Err == nil {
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
			Pause(ctx, searchPause)
		}
	}
}
