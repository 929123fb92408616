package raft

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/peer"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

// electionStagger separates the followers' elections, so that they do not split the vote.
const electionStagger = 50 * time.Millisecond

// failover replaces a leader whose process has died, without waiting for the election time-out. Such a leader's
// connections are reset at once. A follower that sees this starts an election, if a majority of voters sees the same.
type failover struct {
	alive     context.Context
	self      string
	consensus *consensus
	epochs    *epochs
	fsm       *fsm.FSM
	peers     *peer.Pool
	transport *transport
	logger    *slog.Logger
	// connectionEnded is signalled when a connection from another node ends, which may be the leader's.
	connectionEnded <-chan struct{}
}

// findsGone reports whether this node, too, finds that leader gone. It is false if this node follows another.
func (f *failover) findsGone(leader string) bool {
	believed := f.epochs.leader()
	return (believed == leader || believed == "") && leader != f.self && f.peers.IsGone(leader, electionStagger)
}

func (f *failover) run() {
	for {
		select {
		case <-f.alive.Done():
			return
		case <-f.connectionEnded:
		}
		leader := f.epochs.leader()
		others := slices.DeleteFunc(f.consensus.voters(), func(id string) bool { return id == leader })
		turn := slices.Index(others, f.self)
		if leader == "" || turn < 0 || f.fsm.Failure() != nil || !f.peers.IsGone(leader, electionStagger) {
			continue
		}
		if !wait.Sleep(f.alive, time.Duration(turn)*electionStagger) {
			continue
		}
		// An election started this way skips the pre-vote, so one node's broken link must not be enough to cause it.
		agreed := f.consensus.majority(f.alive, func(ctx context.Context, id string) bool {
			gone, _ := peer.Call[bool](ctx, f.peers, id, leaderIsGoneMethod, leader) // no answer is no agreement
			return gone
		})
		if believed := f.epochs.leader(); agreed && (believed == leader || believed == "") {
			f.logger.Warn("the leader is gone; standing for election", "leader", leader)
			f.startElection()
		}
	}
}

func (f *failover) startElection() {
	if err := f.transport.startElectionOn(f.self); err != nil {
		f.logger.Debug("could not stand at once; the election time-out will do", "error", err)
	}
}
