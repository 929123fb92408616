package web

import (
	"net/netip"
	"slices"
	"strings"
)

// Address returns the caller's address. Forwarding headers count only if they come from a configured proxy. The result
// is not valid if they are malformed or disagree, because a proxy that sets one of them may pass on a forged value of
// the other.
func (r *Request) Address() netip.Addr {
	peer := parseAddress(r.Request.RemoteAddr)
	if !r.Proxies.Contains(peer) {
		return peer
	}
	client := peer
	for _, header := range []string{"X-Forwarded-For", "X-Real-Ip"} {
		named, found := r.lastOutsider(header)
		switch {
		case !found:
		case client == peer:
			client = named
		case r.Proxies.Contains(named):
		case named != client:
			return netip.Addr{}
		}
	}
	return client
}

// lastOutsider returns the last address in a header that is not a configured proxy. It reads from the end, because
// only what our proxies appended can be trusted.
func (r *Request) lastOutsider(header string) (address netip.Addr, found bool) {
	lines := r.Request.Header[header]
	for _, hop := range slices.Backward(strings.Split(strings.Join(lines, ","), ",")) {
		if address = parseAddress(strings.TrimSpace(hop)); !r.Proxies.Contains(address) {
			break
		}
	}
	return address, len(lines) > 0
}

// parseAddress takes an address with or without a port.
func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(text) // a failure leaves it invalid
	return address.Unmap()
}
