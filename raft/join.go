package raft

import (
	"context"
	"slices"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// join enters the cluster as a non-voter, and asks for a vote only after catching up.
func (n *Node) join() {
	for {
		err := n.joinOnce()
		if err == nil {
			n.logger.Info("joined the cluster", "voter", !n.config.NonVoter)
			return
		}
		n.noisyLog.Info("joining the cluster", "waiting", err)
		if !mesh.Pause(n.alive, bootstrapPause) {
			return
		}
	}
}

func (n *Node) joinOnce() error {
	ctx, cancel := context.WithTimeout(n.alive, writeTimeout)
	defer cancel()
	leader := n.reign.Load().leader
	if leader == "" {
		find := n.mesh.Search
		if len(n.mesh.Seeds) == 0 {
			find = n.mesh.Announce
		}
		for _, answer := range find(ctx) {
			if answer.Err == nil && answer.Card.Leader != "" {
				leader = answer.Card.Leader
			}
		}
	}
	if leader == "" {
		return errNoLeader
	}
	if leader != n.NodeID() {
		if _, err := call[bool](ctx, n.peer(leader), "Admit", n.NodeID()); err != nil {
			return err
		}
		if err := n.Linearize(ctx); err != nil {
			return err
		}
		if !n.config.NonVoter {
			if _, err := call[bool](ctx, n.peer(leader), "Promote", n.NodeID()); err != nil {
				return err
			}
		}
	}
	return n.updateIdentity(func(id *identity) { id.Joining = false })
}

// admit first removes the member that the newcomer was before its data folder was emptied: its old id will never answer again.
func (n *Node) admit(id string) error {
	n.reshaping.Lock()
	defer n.reshaping.Unlock()
	if _, err := n.lead(); err != nil || n.isMember(id) {
		return err
	}
	ctx, cancel := context.WithTimeout(n.alive, leaderWait)
	defer cancel()
	if err := n.refuseOldRelease(id); err != nil {
		return err
	}
	n.mesh.Search(ctx)
	newcomer := n.mesh.Book.Lookup(id)
	for _, member := range n.others() {
		known := n.mesh.Book.Lookup(member)
		if known.Address != newcomer.Address && known.Listens != newcomer.Listens || n.answers(member) {
			continue
		}
		if !isSameNode(known, newcomer, n.mesh.Seeds) {
			n.logger.Warn("a new node has the address of a member that is down; if that member is gone for good, run `keelson cluster remove` on it",
				"member", member, "new", id, "address", newcomer.Address)
			continue
		}
		n.logger.Warn("an empty node has taken a member's place, and replaces it", "old", member, "new", id, "address", newcomer.Address)
		if err := n.remove(ctx, member); err != nil {
			return err
		}
	}
	return n.consensus.Load().AddNonvoter(hashiraft.ServerID(id), hashiraft.ServerAddress(id), 0, 0).Error()
}

// isSameNode judges a newcomer that has a member's address. That alone is not enough: where addresses are handed out,
// the member may come back on another. It must also have the member's machine and folder, or its entry in the list of peers.
func isSameNode(member, newcomer mesh.Contact, peers []string) bool {
	if member.Place != "" && member.Place == newcomer.Place {
		return true
	}
	return !newcomer.Newcomer && member.Address == newcomer.Address && slices.Contains(peers, member.Address)
}

// answers tells a member that is gone from one that only seems to share an address, as behind a proxy.
func (n *Node) answers(id string) bool {
	ctx, cancel := context.WithTimeout(n.alive, n.config.ElectionTimeout)
	defer cancel()
	_, err := call[uint64](ctx, n.peer(id), "Term", uint64(0))
	return err == nil
}
