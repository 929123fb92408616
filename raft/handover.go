package raft

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
)

// handOver gives up leadership, if this node has it and another voter can take it.
func (n *Node) handOver() {
	consensus := n.consensus.Load()
	if consensus == nil || consensus.State() != hashiraft.Leader || len(n.voters()) < 2 {
		return
	}
	err := errors.New("no other voter could take writes")
	if id := n.successor(); id != "" {
		err = consensus.LeadershipTransferToServer(hashiraft.ServerID(id), hashiraft.ServerAddress(id)).Error()
	}
	if err != nil {
		n.noisyLog.Warn("could not hand over leadership", "error", err)
	}
}

// successor returns the first other voter to say that it is healthy or, failing that, any whose storage works.
// The library would choose by the length of the log alone, and so may insist on one that is down.
func (n *Node) successor() (found string) {
	ctx, cancel := context.WithTimeout(n.alive, n.config.ElectionTimeout)
	defer cancel()
	others := slices.DeleteFunc(n.voters(), func(id string) bool { return id == n.Owner() })
	answers := make(chan core.NodeStatus, len(others))
	for _, id := range others {
		go func() {
			status, _ := call[core.NodeStatus](ctx, n.peer(id), "Status", true) // no answer has no id
			answers <- status
		}()
	}
	for range others {
		status := <-answers
		if status.Healthy {
			return status.ID
		}
		if !strings.HasPrefix(status.Reason, storageFailed) {
			found = cmp.Or(found, status.ID)
		}
	}
	return found
}
