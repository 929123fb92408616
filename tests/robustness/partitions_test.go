//go:build linux && (amd64 || arm64)

package robustness

import (
	"net/http"
	"slices"
)

// sever holds all that one node sends to another, whichever of them dialled.
func (c *cluster) sever(from, to *member) {
	c.links[route{from, to}].hold(requests)
	c.links[route{to, from}].hold(replies)
}

// cutOff parts a group of nodes from the rest.
func (c *cluster) cutOff(group ...*member) {
	for _, m := range group {
		for _, other := range c.others(group...) {
			c.sever(m, other)
			c.sever(other, m)
		}
	}
}

// reconnect restores all links of these nodes. What they held arrives late or, with reset, is lost.
func (c *cluster) reconnect(reset bool, members ...*member) {
	for route, link := range c.links {
		if slices.Contains(members, route.caller) || slices.Contains(members, route.callee) {
			link.release(reset)
		}
	}
}

// partitioned is the outage of nodes whose links have been cut. It shows when they fail their health checks.
func (r *round) partitioned(victims ...*member) outage {
	return outage{
		shows: func() bool { return !slices.ContainsFunc(victims, func(m *member) bool { return !complains(m, "") }) },
		heal:  func() { r.reconnect(r.random.IntN(2) == 0, victims...) },
	}
}

func (r *round) isolate(m *member) outage {
	r.cutOff(m)
	return r.partitioned(m)
}

func (r *round) isolateOneWay(m *member) outage {
	outbound := r.random.IntN(2) == 0
	for _, other := range r.others(m) {
		if outbound {
			r.sever(m, other)
		} else {
			r.sever(other, m)
		}
	}
	return r.partitioned(m)
}

// isolateWithLeader leaves the leader of five nodes with one follower, which goes on hearing from it.
func (r *round) isolateWithLeader() bool {
	leader := r.leader()
	minority := []*member{leader, pick(r.random, r.others(leader)...)}
	r.cutOff(minority...)
	return r.endure(r.partitioned(minority...))
}

// partitionPair parts the leader from one follower, while the other nodes reach both.
func (r *round) partitionPair() bool {
	leader := r.leader()
	follower := pick(r.random, r.others(leader)...)
	r.sever(leader, follower)
	r.sever(follower, leader)
	return r.endure(r.partitioned(follower))
}

// loseQuorum lasts until a write has been refused.
// Every node must serve applications meanwhile, and say that it is stale.
func (r *round) loseQuorum() bool {
	refused := r.load.refused.Load()
	defer r.reconnect(r.random.IntN(2) == 0, r.members...)
	for _, m := range r.members {
		r.cutOff(m)
	}
	for _, m := range r.members {
		if !complains(m, "") {
			return false
		}
		if got := r.ask(m, http.MethodGet, r.load.shelf.watchPath(0)); got.status != http.StatusOK || got.header.Get("Keelson-Stale") != "true" {
			r.t.Errorf("without a quorum, %v answers a local read with %v and the headers %v", m, got, got.header)
		}
	}
	return within(effectPatience, func() bool { return r.load.refused.Load() > refused })
}
