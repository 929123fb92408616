package mesh

import (
	"context"
	"slices"
	"time"
)

// Twin returns the address at which the other nodes know this one, if another process answers there under its id.
// Nodes that are silent hold it up for twice the timeout at most.
func (m *Mesh) Twin(ctx context.Context, timeout time.Duration) (address string) {
	own := m.greeting().Card
	ask := func(addresses []string) []Answer {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		slices.Sort(addresses)
		return m.probe(ctx, slices.Compact(addresses), nil, forLook)
	}
	var others, known []string
	for id, address := range own.Knows {
		if id != own.ID {
			others = append(others, address)
		}
	}
	for _, answer := range ask(others) {
		if answer.Err == nil && answer.Card.Knows[own.ID] != "" {
			known = append(known, answer.Card.Knows[own.ID])
		}
	}
	for _, answer := range ask(known) {
		if answer.Err == nil && answer.Card.ID == own.ID && answer.Card.Process != own.Process {
			return answer.Address
		}
	}
	return ""
}
