package sdk

import (
	"context"
	"slices"
	"sync"
	"time"
)

// tryClusters makes an attempt on the client's home cluster. If the node refuses it and may belong to another cluster,
// tryClusters probes all nodes and tries those that fit. It never sends a credential again to a cluster that has
// refused it, so a wrong password counts as one failed login.
func (c *Client) tryClusters(ctx context.Context, a attempt, accept acceptor) outcome {
	first := c.try(ctx, a, accept)
	refusedAtHome := first.from.ID != "" && first.from.ID == a.known.Home.ID
	if !first.maybeWrongCluster() || refusedAtHome || a.known.isObsolete(first.from) {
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
		retry := a
		retry.node, retry.target = other.node, other.cluster
		next := c.try(ctx, retry, accept)
		switch {
		case next.failure != nil && next.failure.retryable() && (!a.writes() || !next.mayHaveApplied()):
			continue
		case next.maybeWrongCluster():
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

// alternatives returns the nodes to try after a call was refused by one that may be in the wrong cluster.
func (c *Client) alternatives(ctx context.Context, known *knownClusters) []probeResult {
	seen := c.probeAll(ctx, known.Home)
	if known.Home.ID == "" {
		return seen
	}
	atHome := inCluster(seen, known.Home.ID)
	if len(atHome) > 0 && atHome[0].healthy {
		c.clusters.homeOutage.end()
		return atHome
	}
	// If the home cluster's nodes still answer, they may only be electing a leader, and the other cluster may be a
	// recovery drill. So wait a while before leaving.
	lasted := c.clusters.homeOutage.observe()
	if len(atHome) > 0 && lasted < 2*c.config.ProbeAfter {
		return nil
	}

	usable := slices.DeleteFunc(seen, func(one probeResult) bool {
		return !one.healthy || one.cluster.ID == "" || known.isObsolete(one.cluster)
	})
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

// hasTakenOver reports whether the members are a new cluster at the client's addresses, and not just a stray node at
// one of them. They must hold at least half of the configured addresses, and outnumber the home cluster's nodes that
// answer.
func (c *Client) hasTakenOver(members []probeResult, atHome int) bool {
	atConfigured := 0
	for _, member := range members {
		if slices.Contains(c.nodes.configured, member.node) {
			atConfigured++
		}
	}
	return 2*atConfigured >= len(c.nodes.configured) && atConfigured > atHome
}

func inCluster(seen []probeResult, id string) []probeResult {
	return slices.DeleteFunc(slices.Clone(seen), func(one probeResult) bool { return one.cluster.ID != id })
}

// outageGap is the longest time between two observations that are taken for one outage.
const outageGap = time.Minute

// outage measures how long probes have found no healthy node in the client's home cluster.
type outage struct {
	mu          sync.Mutex
	first, last time.Time
}

// observe notes one more round of such probes, and returns how long the outage has lasted.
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
