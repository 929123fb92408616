package raft

import (
	"context"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// forward sends a group of writes to the leader.
func (n *Node) forward(group []*request) {
	answer, err := n.askRemoteLeader("Propose", writesOf(group))
	if isUnreachable(err) {
		finishAll(group, failedReply(retryLater(err)))
		return
	}
	if err != nil || len(answer.Replies) != len(group) {
		finishAll(group, failedReply(outcomeUnknown("the leader did not answer")))
		return
	}
	for i, r := range group {
		r.finish(answer.Replies[i])
	}
}

// readRemotely asks the leader, once for a group of read barriers, what is committed.
func (n *Node) readRemotely(group []*request) {
	answer, err := n.askRemoteLeader("Confirm", true)
	if err != nil || len(answer.Replies) != 1 {
		finishAll(group, failedReply(retryLater(errNoLeader)))
		return
	}
	finishAll(group, answer.Replies[0])
}

// askRemoteLeader gives up when this node stops believing in that leader.
func (n *Node) askRemoteLeader(method string, question any) (replies, error) {
	current := n.reign.Load()
	if current.leader == "" || current.leader == n.NodeID() {
		return replies{}, &mesh.UnreachableError{ID: "that led", Cause: errNotLeader}
	}
	ctx, cancel := context.WithTimeout(current.afterword, writeTimeout)
	defer cancel()
	return call[replies](ctx, n.peer(current.leader), method, question)
}
