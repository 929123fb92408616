package sdk

import (
	"context"
	"slices"
	"sync"
	"time"
)

// tryClusters makes an attempt on the client's home. If the node turns it away and may be in another cluster, it tries
// the nodes that a survey suggests. No cluster is shown a credential that it has refused, so a wrong password fails once.
func (c *Client) tryClusters(ctx context.Context, a attempt, accept acceptor) outcome {
	first := c.try(ctx, a, accept)
	refusedAtHome := first.from.ID != "" && first.from.ID == a.known.Home.ID
	if !first.turnedAway() || refusedAtHome || a.known.shuns(first.from) {
		return first
	}
	if _, count := c.nodes.preferred(); count == 1 && !first.foreign {
		return first
	}

	others := c.alternatives(ctx, a.known)
	refused := map[string]bool{}
	if !first.foreign {
		refused[first.from.ID] = true
		for _, other := range others {
			refused[other.cluster.ID] = refused[other.cluster.ID] || other.node == a.node
		}
	}
	// Two nodes whose clusters are unknown may be in different ones.
	delete(refused, "")
	result := first
	for _, other := range others {
		if refused[other.cluster.ID] || !first.foreign && other.node == a.node {
			continue
		}
		detour := a
		detour.node, detour.target = other.node, other.cluster
		next := c.try(ctx, detour, accept)
		switch {
		case next.failure != nil && next.failure.passing() && (!a.writes() || !next.mayHaveApplied()):
			continue
		case next.turnedAway():
			refused[other.cluster.ID] = other.cluster.ID != ""
			if result.foreign {
				result = next
			}
		default:
			c.nodes.prefer(other.node)
			return next
		}
	}
	return result
}

// alternatives returns the nodes to try after one that may be in the wrong cluster has turned a call away.
func (c *Client) alternatives(ctx context.Context, known *clusters) []sighting {
	seen := c.survey(ctx, known.Home)
	if known.Home.ID == "" {
		return seen
	}
	atHome := inCluster(seen, known.Home.ID)
	if len(atHome) > 0 && atHome[0].healthy {
		c.clusters.homeOutage.end()
		return atHome
	}
	// A home whose nodes still answer may only be electing a leader, and the other cluster may be a drill.
	if lasted := c.clusters.homeOutage.observe(); len(atHome) > 0 && lasted < 2*c.config.ProbeAfter {
		return nil
	}

	usable := slices.DeleteFunc(seen, func(one sighting) bool { return !one.healthy || one.cluster.ID == "" || known.shuns(one.cluster) })
	newest := known.Home
	for _, other := range usable {
		if other.cluster.replaces(newest) {
			newest = other.cluster
		}
	}
	if newest.ID != known.Home.ID {
		return inCluster(usable, newest.ID)
	}
	for _, other := range usable {
		if members := inCluster(usable, other.cluster.ID); c.hasTakenOver(members, len(atHome)) {
			return members
		}
	}
	return nil
}

// hasTakenOver tells a new cluster at the client's addresses from a stray node at one of them.
// It must have at least half of the configured addresses, and more of them than the home has nodes that answer.
func (c *Client) hasTakenOver(members []sighting, atHome int) bool {
	configured := 0
	for _, member := range members {
		if slices.Contains(c.nodes.given, member.node) {
			configured++
		}
	}
	return 2*configured >= len(c.nodes.given) && configured > atHome
}

func inCluster(seen []sighting, id string) []sighting {
	return slices.DeleteFunc(slices.Clone(seen), func(one sighting) bool { return one.cluster.ID != id })
}

// outageGap is the longest time between two observations that are taken for one outage.
const outageGap = time.Minute

// outage times a run of surveys that found no healthy node in the client's home.
type outage struct {
	mu          sync.Mutex
	first, last time.Time
}

// observe notes one more such survey, and returns how long the outage has lasted.
func (o *outage) observe() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if now.Sub(o.last) > outageGap {
		o.first = now
	}
	o.last = now
	return now.Sub(o.first)
}

func (o *outage) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.last = time.Time{}
}
