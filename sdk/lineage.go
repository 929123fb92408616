package sdk

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// lineage identifies a cluster and its ancestors, as the headers of a reply give them. It is zero for a node of an
// older release, which sends none.
type lineage struct {
	ID string `json:"id"`
	// Predecessors are the clusters that this one was recovered or restored from. The first is the one that was founded
	// empty.
	Predecessors []string `json:"predecessors,omitempty"`
	// Generation is higher for the later of two related clusters.
	Generation uint64 `json:"generation,omitempty"`
}

func lineageOf(header http.Header) lineage {
	found := lineage{ID: header.Get("Keelson-Cluster")}
	if predecessors := header.Get("Keelson-Predecessors"); predecessors != "" {
		found.Predecessors = strings.Split(predecessors, ",")
		found.Generation, _ = strconv.ParseUint(header.Get("Keelson-Generation"), 10, 64) // 0 is the oldest
	}
	return found
}

// origin is the same for a cluster and all that were recovered or restored from it.
func (l lineage) origin() string {
	if len(l.Predecessors) > 0 {
		return l.Predecessors[0]
	}
	return l.ID
}

// replaces reports whether l was recovered or restored from the other cluster's data, and later than the other.
func (l lineage) replaces(other lineage) bool {
	switch {
	case l.ID == other.ID || slices.Contains(other.Predecessors, l.ID):
		return false
	case slices.Contains(l.Predecessors, other.ID):
		return true
	}
	return l.origin() == other.origin() && l.Generation > other.Generation
}

// knownClusters is what a client knows about the clusters behind its addresses. It is immutable.
type knownClusters struct {
	// Home is the cluster that the client uses. It is zero until a node that names its cluster has served the client.
	Home lineage `json:"home"`
	// Replaced are the ids of the clusters that the home, or an earlier home, has replaced. The client never uses them.
	Replaced []string `json:"replaced,omitempty"`
}

// isObsolete reports whether a cluster has been replaced, so that the client must never use it.
func (k *knownClusters) isObsolete(other lineage) bool {
	return slices.Contains(k.Replaced, other.ID) || k.Home.replaces(other)
}

// withHome returns a copy with another home. The old home is added to Replaced only if the two are related. An
// unrelated cluster may turn out to be a stray node, and the client must then be able to go back.
func (k *knownClusters) withHome(next lineage) *knownClusters {
	if next.ID == k.Home.ID {
		next.Generation = max(next.Generation, k.Home.Generation)
		if len(next.Predecessors) < len(k.Home.Predecessors) {
			next.Predecessors = k.Home.Predecessors
		}
	}
	replaced := slices.Concat(k.Replaced, next.Predecessors)
	if next.replaces(k.Home) {
		replaced = append(replaced, k.Home.ID)
	}
	slices.Sort(replaced)
	return &knownClusters{Home: next, Replaced: slices.Compact(replaced)}
}

// clusterTracker holds the state that decides which cluster a client uses.
type clusterTracker struct {
	known      atomic.Pointer[knownClusters]
	moving     sync.Mutex
	homeOutage outage
	// metSuccessor is set once a cluster that replaces the home has answered.
	metSuccessor atomic.Bool
}

// adoptHome makes a cluster that has served a call the client's home. before is what the client knew when it made the
// call.
func (c *Client) adoptHome(before *knownClusters, next lineage) {
	// The home's lineage is updated too, because a node that was still starting may have reported only part of it.
	moves := next.ID != before.Home.ID
	if !moves && len(next.Predecessors) <= len(before.Home.Predecessors) && next.Generation <= before.Home.Generation {
		return
	}
	c.clusters.moving.Lock()
	defer c.clusters.moving.Unlock()
	if c.clusters.known.Load() != before {
		return // another call has changed the home meanwhile
	}
	known := before.withHome(next)
	c.clusters.known.Store(known)
	c.cacheClusters(known)
	if moves && before.Home.ID != "" {
		c.clusters.homeOutage.end()
		c.logger.Warn("keelson: the cluster has been replaced; moving to the new one",
			"from", before.Home.ID, "to", next.ID)
	}
}
