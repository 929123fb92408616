package mesh

import (
	"context"
	"slices"
	"time"
)

// FindDuplicate looks for another process that runs under this node's id. It asks the other nodes at which address
// they know this one, and returns that address if a different process answers there. Nodes that do not answer delay
// it by at most twice the timeout.
func (m *Mesh) FindDuplicate(ctx context.Context, timeout time.Duration) (address string) {
	own := m.handshake().Info
	ask := func(addresses []string) []ProbeResult {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		slices.Sort(addresses)
		return m.probe(ctx, slices.Compact(addresses), nil, forSilentProbe)
	}
	var others, known []string
	for id, address := range own.Addresses {
		if id != own.ID {
			others = append(others, address)
		}
	}
	for _, answer := range ask(others) {
		if answer.Err == nil && answer.Info.Addresses[own.ID] != "" {
			known = append(known, answer.Info.Addresses[own.ID])
		}
	}
	for _, answer := range ask(known) {
		if answer.Err == nil && answer.Info.ID == own.ID && answer.Info.Process != own.Process {
			return answer.Address
		}
	}
	return ""
}
