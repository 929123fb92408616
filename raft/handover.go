package raft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

// handover passes leadership from this node to another voter.
type handover struct {
	alive           context.Context
	self            string
	electionTimeout time.Duration
	consensus       *consensus
	epochs          *epochs
	transport       *transport
	// statusOf asks a member for its state.
	statusOf func(ctx context.Context, id string) clusterinfo.NodeStatus
	// appendLock is the leader's. Holding it keeps new entries out of the log.
	appendLock chan struct{}
	limitedLog *slog.Logger
}

// stepDown gives up leadership, if this node has it and another voter can take it.
func (h *handover) stepDown() {
	consensus := h.consensus.Load()
	if consensus == nil || consensus.State() != hashiraft.Leader || len(h.consensus.voters()) < 2 {
		return
	}
	err := errors.New("no other voter could take writes")
	for _, id := range h.successors() {
		err = h.transferTo(id)
		if err == nil {
			return
		}
	}
	h.limitedLog.Warn("could not hand over leadership", "error", err)
}

// successors returns the other voters that may be able to lead, in the order in which to try them.
// Once one has said that it is healthy, it goes first and the others are not waited for.
func (h *handover) successors() []string {
	ctx, cancel := context.WithTimeout(h.alive, h.electionTimeout)
	defer cancel()
	others := h.consensus.otherVoters()
	answers := make(chan clusterinfo.NodeStatus, len(others))
	for _, id := range others {
		go func() { answers <- h.statusOf(ctx, id) }()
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

// transferTo waits until a voter has the last entry, and then makes it start an election. It returns nil once this
// node no longer leads. The library's own transfer is not used, because it can hang on a follower that is stuck, and
// then refuses every write until a restart.
func (h *handover) transferTo(id string) error {
	consensus, current := h.consensus.Load(), h.epochs.current()
	if current.leader != h.self {
		return nil
	}
	ctx, cancel := context.WithTimeout(current.ctx, 2*h.electionTimeout)
	defer cancel()
	term := consensus.CurrentTerm()
	catchesUp := func() bool {
		for last := consensus.LastIndex(); !h.transport.hasAcknowledged(id, point{Index: last, Term: term}); {
			if !wait.Sleep(ctx, time.Millisecond) {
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

	// Wait once before taking the lock, so that writes are held back only for a follower that is keeping up.
	if !catchesUp() {
		return unlessDeposed("lacks the leader's last entry")
	}
	select {
	case h.appendLock <- struct{}{}:
		defer func() { <-h.appendLock }()
	case <-ctx.Done():
		return unlessDeposed("cannot take over while a write is in flight")
	}
	if !catchesUp() {
		return unlessDeposed("lacks the leader's last entry")
	}
	// The call has a time-out of its own, and the election shows whether it arrived.
	go func() { _ = h.transport.startElectionOn(id) }()
	<-ctx.Done()
	return unlessDeposed("did not take over in time")
}
