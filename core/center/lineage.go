package center

import (
	"context"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

// Lineage lets a client tell its cluster from another at the same addresses, and the newer of two from the older.
type Lineage struct {
	// ID is empty until the node has founded or joined a cluster.
	ID string
	// Predecessors are the clusters that this one was recovered or restored from, as far as they are known.
	// The first is the one that was founded empty. A backup names no other.
	Predecessors []string
	// Generation is higher for the later of two clusters with the same first predecessor.
	// It is a revision: a restore or a recovery raises that to the clock's microseconds, which no rate of writes overtakes.
	Generation uint64
}

// Lineage is final once the node has been healthy.
func (c *Center) Lineage() Lineage {
	lineage := Lineage{ID: c.ClusterID(), Predecessors: c.cluster.Predecessors()}
	var founder string
	c.store.Read(func(v core.View) { founder, lineage.Generation = access.FoundedAs(v), v.Revision() })
	if founder != "" && founder != lineage.ID && !slices.Contains(lineage.Predecessors, founder) {
		lineage.Predecessors = append([]string{founder}, lineage.Predecessors...)
	}
	return lineage
}

// CheckRevision returns core.ErrWrongCluster for a revision that this cluster has not reached: a watch from it would
// wait in silence. A node without a leader cannot tell, for it may only be behind, and lets the revision pass.
func (c *Center) CheckRevision(ctx context.Context, revision uint64) error {
	if revision <= c.Revision() || c.Health() != nil {
		return nil
	}
	caughtUp := c.store.asNode().Linearize(ctx) == nil
	if !caughtUp || revision <= c.Revision() {
		return nil
	}
	return core.Errorf(core.ErrWrongCluster, "the cluster %s has not reached revision %d, so that revision is another cluster's; "+
		"check the address, or watch without a revision to take this cluster's state", c.ClusterID(), revision)
}
