package raft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// handOver gives up leadership, if this node has it and another voter can take it.
func (n *Node) handOver() {
	consensus := n.consensus.Load()
	if consensus == nil || consensus.State() != hashiraft.Leader || len(n.voters()) < 2 {
		return
	}
	err := errors.New("no other voter could take writes")
	for _, id := range n.successors() {
		if err = n.transferTo(id); err == nil {
			return
		}
	}
	n.noisyLog.Warn("could not hand over leadership", "error", err)
}

// successors returns the other voters that may be able to lead, in the order in which to try them.
// Once one has said that it is healthy, it goes first and the others are not waited for.
func (n *Node) successors() []string {
	ctx, cancel := context.WithTimeout(n.alive, n.config.ElectionTimeout)
	defer cancel()
	others := slices.DeleteFunc(n.voters(), func(id string) bool { return id == n.NodeID() })
	answers := make(chan clusterinfo.NodeStatus, len(others))
	for _, id := range others {
		go func() { answers <- n.statusOf(ctx, id) }()
	}
	var fallback string
	for range others {
		switch status := <-answers; status.State {
		case clusterinfo.NodeHealthy:
			rest := slices.DeleteFunc(others, func(id string) bool { return id == status.ID })
			return append([]string{status.ID}, rest...)
		case clusterinfo.NodeCatchingUp, clusterinfo.NodeNoLeader, clusterinfo.NodeUnhealthy:
			fallback = cmp.Or(fallback, status.ID)
		}
	}
	if fallback == "" {
		return nil
	}
	return []string{fallback}
}

// transferTo makes a voter stand for election, once it has the last entry. It returns nil if this node no longer leads.
// The library's own transfer can hang on a follower that is stuck, and then refuses every write until a restart.
func (n *Node) transferTo(id string) error {
	consensus, current := n.consensus.Load(), n.reign.Load()
	if current.leader != n.NodeID() {
		return nil
	}
	ctx, cancel := context.WithTimeout(current.ctx, 2*n.config.ElectionTimeout)
	defer cancel()
	term := consensus.CurrentTerm()
	catchesUp := func() bool {
		for last := consensus.LastIndex(); !n.transport.hasAcknowledged(id, point{Index: last, Term: term}); {
			if !mesh.Pause(ctx, time.Millisecond) {
				return false
			}
		}
		return true
	}
	unlessDeposed := func(problem string) error {
		if current.ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("node %s %s", id, problem)
	}

	// Writes are held back only for a follower that is keeping up.
	if !catchesUp() {
		return unlessDeposed("lacks the leader's last entry")
	}
	select {
	case n.appending <- struct{}{}:
		defer func() { <-n.appending }()
	case <-ctx.Done():
		return unlessDeposed("cannot take over while a write is in flight")
	}
	if !catchesUp() {
		return unlessDeposed("lacks the leader's last entry")
	}
	// The call has a time-out of its own, and the election shows whether it arrived.
	go func() { _ = n.transport.askToStand(id) }()
	<-ctx.Done()
	return unlessDeposed("did not take over in time")
}
