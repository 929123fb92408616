package release

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/internal/presence"
)

// Audience says who the canaries are: every client that matches the percentage, a label or an address.
// Idempotency receipts hash its printed form, so its fields must keep their order.
type Audience struct {
	// Percent goes by a hash of the client's name or, without one, of its address. Raising it only adds clients.
	Percent float64 `json:"percent"`
	// Labels are KEY=VALUE.
	Labels []string `json:"labels"`
	// Addresses are as in an address rule.
	Addresses []string `json:"addresses"`
}

const maxAudienceItems = 1000

// Canaries is an Audience in the form that is quick to match clients against.
type Canaries struct {
	percent   float64
	salt      uint64
	labels    map[presence.Label]bool
	addresses access.Addresses
}

// Canaries checks and compiles the audience.
// The salt is the document's version, so that a percentage does not pick the same clients for every rollout.
func (a Audience) Canaries(salt uint64) (c Canaries, err error) {
	switch {
	case a.Percent < 0 || a.Percent > 100:
		return c, core.Errorf(core.ErrInvalid, "percent is from 0 to 100, not %v", a.Percent)
	case a.Percent == 0 && len(a.Labels)+len(a.Addresses) == 0:
		return c, core.Errorf(core.ErrInvalid, "say who the canaries are, with a percent, labels or addresses")
	case len(a.Labels)+len(a.Addresses) > maxAudienceItems:
		return c, core.Errorf(core.ErrInvalid, "a rollout names at most %d labels and addresses", maxAudienceItems)
	}
	c = Canaries{percent: a.Percent, salt: salt, labels: map[presence.Label]bool{}}
	for _, text := range a.Labels {
		label, err := presence.ParseLabel(text)
		if err != nil {
			return c, err
		}
		c.labels[label] = true
	}
	c.addresses, err = access.ParseAddresses(a.Addresses)
	return c, err
}

// Include reports whether the client is a canary.
func (c *Canaries) Include(client *presence.Client) bool {
	if client.HasAny(c.labels) || c.addresses.Contains(client.Address) {
		return true
	}
	text := append(binary.BigEndian.AppendUint64(make([]byte, 0, 64), c.salt), client.Name...)
	if client.Name == "" {
		text = client.Address.AppendTo(text)
	}
	return float64(xxhash.Sum64(text)>>32) < c.percent/100*(1<<32)
}

// widened returns the union of two audiences. It never drops a canary, which would have to go back to the stable text.
func (a Audience) widened(more Audience) (Audience, error) {
	if more.Percent != 0 && more.Percent < a.Percent {
		return a, core.Errorf(core.ErrInvalid,
			"the rollout is at %v%%, and can only widen; to narrow it, abort it and start another", a.Percent)
	}
	union := func(old, added []string) []string {
		all := append(append([]string{}, old...), added...)
		slices.Sort(all)
		return slices.Compact(all)
	}
	return Audience{
		Percent:   max(a.Percent, more.Percent),
		Labels:    union(a.Labels, more.Labels),
		Addresses: union(a.Addresses, more.Addresses),
	}, nil
}

func (a Audience) inWords() string {
	parts := slices.Concat(a.Labels, a.Addresses)
	if a.Percent > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprintf("%v%%", a.Percent))
	}
	return strings.Join(parts, ", ")
}
