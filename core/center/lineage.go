package center

import (
	"context"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

// Lineage lets a client tell its cluster from another at the same addresses, and tell which of the two is newer.
type Lineage struct {
	// ID is empty until the node has founded or joined a cluster.
	ID string
	// Predecessors are the clusters that this one was recovered or restored from, as far as they are known. The first
	// is the one that was founded empty. A backup records only that one.
	Predecessors []string
	// Generation is higher for the later of two clusters with the same first predecessor. It is a revision. A restore
	// or a recovery raises the revision to the clock's microseconds, and writes cannot outrun the clock.
	Generation uint64
}

// Lineage returns this cluster's lineage. Its ID and Predecessors are final once the node has been healthy.
func (c *Center) Lineage() Lineage {
	lineage := Lineage{ID: c.ClusterID(), Predecessors: c.cluster.Predecessors()}
	var founder string
	c.store.Read(func(state core.State) { founder, lineage.Generation = access.BootstrapID(state), state.Revision() })
	if founder != "" && founder != lineage.ID && !slices.Contains(lineage.Predecessors, founder) {
		lineage.Predecessors = append([]string{founder}, lineage.Predecessors...)
	}
	return lineage
}

// CheckRevision returns core.ErrWrongCluster for a revision that this cluster has not reached, because a watch from it
// would wait in silence. A node without a leader may just be behind, so it lets the revision pass.
func (c *Center) CheckRevision(ctx context.Context, revision uint64) error {
	if revision <= c.Revision() || c.Health() != nil {
		return nil
	}
	caughtUp := c.nodeStore.Linearize(ctx) == nil
	if !caughtUp || revision <= c.Revision() {
		return nil
	}
	return core.Errorf(core.ErrWrongCluster,
		"the cluster %s has not reached revision %d, so that revision is another cluster's; "+
			"check the address, or watch without a revision to take this cluster's state", c.ClusterID(), revision)
}
