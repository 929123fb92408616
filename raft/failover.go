package raft

import (
	"context"
	"net"
	"slices"
	"time"

	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// A leader whose process has died resets its connections, which says at once what silence would
// take an election time-out to. A follower that sees this, and whose fellows agree, stands at once.

// standingTurn separates the followers' candidacies, so that they do not split the vote.
const standingTurn = 50 * time.Millisecond

// watchedConn reports the end of a connection that a leader may have made.
type watchedConn struct {
	net.Conn
	ended chan<- struct{}
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		wake.Up(c.ended)
	}
	return n, err
}

// isGone is true for a node that refuses calls, and not for one that is merely slow.
func (n *Node) isGone(id string) bool {
	ctx, cancel := context.WithTimeout(n.alive, standingTurn)
	defer cancel()
	// The first call may only have found an old connection broken.
	for range 2 {
		if _, err := call[uint64](ctx, n.peer(id), "Term", uint64(0)); err == nil || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// Misses reports whether this node, too, finds its leader gone.
func (s service) Misses(leader string, gone *bool) error {
	believed := s.node.reign.Load().leader
	*gone = (believed == leader || believed == "") && leader != s.node.NodeID() && s.node.isGone(leader)
	return nil
}

func (n *Node) replaceDeadLeaders() {
	for {
		select {
		case <-n.alive.Done():
			return
		case <-n.connectionEnded:
		}
		leader := n.reign.Load().leader
		others := slices.DeleteFunc(n.voters(), func(id string) bool { return id == leader })
		turn := slices.Index(others, n.NodeID())
		if leader == "" || turn < 0 || n.fsm.paused() != nil || !n.isGone(leader) || !mesh.Pause(n.alive, time.Duration(turn)*standingTurn) {
			continue
		}
		// This kind of candidacy skips the pre-vote, so one node's broken link must not be enough for it.
		agreed := n.majority(n.alive, func(ctx context.Context, id string) bool {
			gone, _ := call[bool](ctx, n.peer(id), "Misses", leader) // no answer is no agreement
			return gone
		})
		if believed := n.reign.Load().leader; agreed && (believed == leader || believed == "") {
			n.logger.Warn("the leader is gone; standing for election", "leader", leader)
			n.standNow()
		}
	}
}

func (n *Node) standNow() {
	if err := n.transport.askToStand(n.NodeID()); err != nil {
		n.logger.Debug("could not stand at once; the election time-out will do", "error", err)
	}
}
