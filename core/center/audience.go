package center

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

// Audience picks canaries: the clients that any one of its parts selects.
type Audience struct {
	// Percent goes by a client's name or, without one, its address. Raising it only adds clients.
	Percent float64 `json:"percent"`
	// Labels are KEY=VALUE.
	Labels []string `json:"labels"`
	// Addresses are as in an address rule.
	Addresses []string `json:"addresses"`
}

const maxAudienceItems = 1000

// selector is an Audience made ready.
type selector struct {
	percent   float64
	salt      uint64
	labels    map[presence.Label]bool
	addresses access.Addresses
}

// selector takes a salt so that the same clients do not bear every rollout.
func (a Audience) selector(salt uint64) (s selector, err error) {
	switch {
	case a.Percent < 0 || a.Percent > 100:
		return s, core.Errorf(core.ErrInvalid, "percent is from 0 to 100, not %v", a.Percent)
	case a.Percent == 0 && len(a.Labels)+len(a.Addresses) == 0:
		return s, core.Errorf(core.ErrInvalid, "say who the canaries are, with a percent, labels or addresses")
	case len(a.Labels)+len(a.Addresses) > maxAudienceItems:
		return s, core.Errorf(core.ErrInvalid, "a rollout names at most %d labels and addresses", maxAudienceItems)
	}
	s = selector{percent: a.Percent, salt: salt, labels: map[presence.Label]bool{}}
	for _, text := range a.Labels {
		label, err := presence.ParseLabel(text)
		if err != nil {
			return s, err
		}
		s.labels[label] = true
	}
	s.addresses, err = access.ParseAddresses(a.Addresses)
	return s, err
}

func (s *selector) selects(client *presence.Client) bool {
	if client.HasAny(s.labels) || s.addresses.Contains(client.Address) {
		return true
	}
	text := append(binary.BigEndian.AppendUint64(make([]byte, 0, 64), s.salt), client.Name...)
	if client.Name == "" {
		text = client.Address.AppendTo(text)
	}
	return float64(xxhash.Sum64(text)>>32) < s.percent/100*(1<<32)
}

// widened never drops a canary, which would have to go back to the stable text.
func (a Audience) widened(more Audience) (Audience, error) {
	if more.Percent != 0 && more.Percent < a.Percent {
		return a, core.Errorf(core.ErrInvalid, "the rollout is at %v%%, and can only widen; to narrow it, abort it and start another", a.Percent)
	}
	union := func(old, added []string) []string {
		all := append(append([]string{}, old...), added...)
		slices.Sort(all)
		return slices.Compact(all)
	}
	return Audience{max(a.Percent, more.Percent), union(a.Labels, more.Labels), union(a.Addresses, more.Addresses)}, nil
}

func (a Audience) inWords() string {
	parts := slices.Concat(a.Labels, a.Addresses)
	if a.Percent > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprintf("%v%%", a.Percent))
	}
	return strings.Join(parts, ", ")
}
