package web

import (
	"net/netip"
	"slices"
	"strings"
)

// Address is the caller's. Forwarding headers count only from a configured proxy. It is not valid
// if they are malformed or disagree: a proxy that sets one of them passes on a forged other.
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

// lastOutsider reads a header from its end, since only our proxies' additions can be believed.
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
