package raft

import (
	"context"

	"github.com/keelson-config/keelson/raft/internal/peer"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

// join enters the cluster as a non-voter, and asks for a vote only after catching up. It retries until that works.
func (n *Node) join() {
	for {
		err := n.joinOnce()
		if err == nil {
			n.logger.Info("joined the cluster", "voter", !n.config.NonVoter)
			return
		}
		n.limitedLog.Info("joining the cluster", "waiting", err)
		if !wait.Sleep(n.alive, bootstrapPause) {
			return
		}
	}
}

func (n *Node) joinOnce() error {
	ctx, cancel := context.WithTimeout(n.alive, writeTimeout)
	defer cancel()
	leader := n.epochs.leader()
	if leader == "" {
		find := n.mesh.Search
		if len(n.mesh.Seeds) == 0 {
			find = n.mesh.Announce
		}
		for _, answer := range find(ctx) {
			if answer.Err == nil && answer.Info.Leader != "" {
				leader = answer.Info.Leader
			}
		}
	}
	if leader == "" {
		return errNoLeader
	}
	if leader != n.NodeID() {
		if _, err := peer.Call[bool](ctx, n.peers, leader, "Admit", n.NodeID()); err != nil {
			return err
		}
		if err := n.Linearize(ctx); err != nil {
			return err
		}
		if !n.config.NonVoter {
			if _, err := peer.Call[bool](ctx, n.peers, leader, "Promote", n.NodeID()); err != nil {
				return err
			}
		}
	}
	return n.identity.update(func(id *identity) { id.Joining = false })
}
