package workload

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// stage is the cluster that a case runs on.
type stage struct {
	Cluster
	nodes, replicas, leader int
	term                    uint64
	// warmUp is what the system needs beyond the plan's.
	warmUp                       time.Duration
	killsLeader, billsLeaderOnly bool
	broadcasts                   *atomic.Int64
}

// follower counts on from the leader.
func (s stage) follower(n int) int { return (s.leader + 1 + n%(s.nodes-1)) % s.nodes }

// edge is where applications read and watch: on the replica, or else on a follower.
func (s stage) edge() int {
	if s.replicas > 0 {
		return s.nodes
	}
	return s.follower(0)
}

func (s stage) nodeFor(target string, client int) int {
	switch target {
	case toLeader:
		return s.leader
	case toEdge:
		return s.edge()
	}
	// A lone client gets a follower, or it would repeat toLeader.
	return (s.leader + 1 + client) % s.nodes
}

// Run measures the case once, on a cluster of its own, and returns a sample for each of its rows.
// One wrong reply fails it.
func (c Case) Run(ctx context.Context, system System) (_ []Sample, err error) {
	layout := c.layout
	if c.cores != nil {
		layout.Launcher = c.cores.launcher()
	}
	cluster, err := system.Start(ctx, layout)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if c.cores != nil {
		defer func() { err = errors.Join(err, c.cores.unpinSelf()) }()
		if err := c.cores.pinSelf(); err != nil {
			return nil, err
		}
	}

	leader, err := cluster.Leader()
	if err != nil {
		return nil, err
	}
	s := script{ctx: ctx, stage: stage{
		Cluster: cluster, nodes: layout.Nodes, replicas: layout.Replicas, leader: leader.Node, term: leader.Term,
		warmUp: system.Traits().WarmUp, killsLeader: c.killsLeader, broadcasts: new(atomic.Int64),
	}}
	c.play(&s)
	if c.killsLeader {
		return s.samples, s.err
	}
	// An election is also the likely cause of a failed request, so it is reported beside one.
	return s.samples, errors.Join(s.err, s.stage.undisturbed())
}

// undisturbed fails if there has been an election since the case began.
func (s stage) undisturbed() error {
	before := Leader{s.leader, s.term}
	after, err := s.Leader()
	if err == nil && after != before {
		return fmt.Errorf("the term or the leader changed during the run, "+
			"from node %d in term %d to node %d in term %d; is the machine overloaded?",
			before.Node, before.Term, after.Node, after.Term)
	}
	return err
}
