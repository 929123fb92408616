package access

import (
	"net/netip"
	"strings"

	"go4.org/netipx"

	"github.com/keelson-config/keelson/core"
)

// Addresses is a set of IP addresses. Its zero value is empty.
type Addresses struct{ set netipx.IPSet }

// ParseAddresses reads single addresses, ranges (FIRST-LAST), CIDR blocks and the word localhost, of IPv4 and IPv6.
func ParseAddresses(items []string) (Addresses, error) {
	var builder netipx.IPSetBuilder
	for _, item := range items {
		text := strings.ReplaceAll(item, " ", "")
		if text == "localhost" {
			builder.AddPrefix(netip.MustParsePrefix("127.0.0.0/8"))
			builder.Add(netip.IPv6Loopback())
			continue
		}
		var parsed netipx.IPRange
		if prefix, err := netip.ParsePrefix(text); err == nil {
			parsed = netipx.RangeOfPrefix(prefix)
		} else if address, err := netip.ParseAddr(text); err == nil {
			parsed = netipx.IPRangeFrom(address, address)
		} else {
			parsed, _ = netipx.ParseIPRange(text) // a failure leaves it invalid
		}
		parsed = netipx.IPRangeFrom(parsed.From().Unmap(), parsed.To().Unmap())
		if !parsed.IsValid() {
			return Addresses{}, core.Errorf(core.ErrInvalid,
				"%.100q is not an address, a range such as 10.0.0.1-10.0.0.99, or a block such as 10.0.0.0/8", item)
		}
		builder.AddRange(parsed)
	}
	set, err := builder.IPSet()
	return Addresses{*set}, err
}

// Contains reports whether the set has an address. It treats ::ffff:10.0.0.1 as 10.0.0.1, and ignores an IPv6 zone.
func (a *Addresses) Contains(address netip.Addr) bool {
	return a.set.Contains(address.Unmap().WithZone(""))
}
