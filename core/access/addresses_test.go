package access

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"

	"github.com/keelson-config/keelson/core"
)

// The model is a flag for each of 512 addresses, half of them IPv6.
func TestAddressesAgreeWithAModel(t *testing.T) {
	t.Parallel()
	address := func(i int) netip.Addr {
		if i < 256 {
			return netip.AddrFrom4([4]byte{10, 0, 0, byte(i)})
		}
		return netip.AddrFrom16([16]byte{0: 0xfd, 15: byte(i)})
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var items []string
		var model [512]bool
		for range random.IntN(6) {
			first := random.IntN(512)
			last := first
			switch random.IntN(3) {
			case 0:
				items = append(items, address(first).String())
			case 1:
				last += random.IntN(256 - first%256)
				items = append(items, fmt.Sprintf("%s - %s", address(first), address(last)))
			case 2:
				hostBits := random.IntN(8)
				items = append(items, fmt.Sprintf("%s/%d", address(first), address(first).BitLen()-hostBits))
				first = first >> hostBits << hostBits
				last = first + 1<<hostBits - 1
			}
			for i := first; i <= last; i++ {
				model[i] = true
			}
		}
		set := must(ParseAddresses(items))
		for i, want := range model {
			// The second spelling is IPv4 in IPv6 form, or has a zone.
			for _, spelling := range []netip.Addr{address(i), netip.AddrFrom16(address(i).As16()).WithZone("eth0")} {
				if set.Contains(spelling) != want {
					t.Fatalf("seed %d: %q contains %s: got %t", seed, items, spelling, !want)
				}
			}
		}
	}
}

func TestAddressSpellings(t *testing.T) {
	t.Parallel()
	set := must(ParseAddresses([]string{"localhost", "::ffff:10.0.0.1"}))
	for text, want := range map[string]bool{"127.9.9.9": true, "::1": true, "10.0.0.1": true, "10.0.0.2": false, "": false} {
		equal(t, text, set.Contains(at(text).Address), want)
	}
	for _, item := range []string{"", "example.com", "10.0.0.9-10.0.0.1", "10.0.0.1-fd00::1", "10.0.0.0/33", "10.0.0"} {
		wantError(t, errorOf(ParseAddresses([]string{item})), core.ErrInvalid)
	}
}
