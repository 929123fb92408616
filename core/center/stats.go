package center

import (
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

// Stats are one node's metrics. They name no document.
type Stats struct {
	clusterinfo.NodeStats
	core.Digest
	Engine    string
	Capacity  int64
	Documents int
	Watches   int64
	Healthy   bool
}

// Stats returns this node's metrics.
func (c *Center) Stats() Stats {
	engine, traits := c.nodeStore.Engine()
	stats := Stats{
		NodeStats: c.cluster.Stats(), Digest: c.nodeStore.Digest(), Engine: engine, Capacity: traits.Capacity,
		Watches: c.watches.Load(), Healthy: c.Health() == nil,
	}
	c.store.Read(func(state core.State) { stats.Documents = state.DocumentCount() })
	return stats
}
