package raft

import (
	"context"
	"errors"
	"fmt"
	"slices"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
)

// members is empty until Raft runs.
func (n *Node) members() []hashiraft.Server {
	if consensus := n.consensus.Load(); consensus != nil {
		return consensus.GetConfiguration().Configuration().Servers
	}
	return nil
}

func (n *Node) voters() (ids []string) {
	for _, member := range n.members() {
		if member.Suffrage == hashiraft.Voter {
			ids = append(ids, string(member.ID))
		}
	}
	return ids
}

// others are the ids of all members but this node.
func (n *Node) others() (ids []string) {
	for _, member := range n.members() {
		if id := string(member.ID); id != n.NodeID() {
			ids = append(ids, id)
		}
	}
	return ids
}

func (n *Node) isMember(id string) bool {
	return slices.ContainsFunc(n.members(), func(member hashiraft.Server) bool { return string(member.ID) == id })
}

// removedRecords, by node id, are how a node that was down hears that it has been removed.
const removedRecords = "removed-node"

func (n *Node) remove(ctx context.Context, id string) error {
	if err := n.consensus.Load().RemoveServer(hashiraft.ServerID(id), 0, 0).Error(); err != nil {
		return retryLater(err)
	}
	n.logger.Info("removed a node", "node", id)
	_, err := n.Commit(ctx, core.Write{Records: []core.RecordOp{
		{ID: core.RecordID{Kind: removedRecords, Name: id}},
		{ID: core.RecordID{Kind: core.CapacityRecords, Name: id}, Delete: true},
	}})
	return err
}

func (n *Node) wasRemoved(id string) (removed bool) {
	if n.fsm.store == nil {
		return false // the node is looking for its cluster before it opens its store
	}
	n.fsm.store.Read(func(v core.View) { removed = v.Record(core.RecordID{Kind: removedRecords, Name: id}) != nil })
	return removed
}

// dismiss stops a node that would otherwise serve old documents, to revoked tokens, for ever.
func (n *Node) dismiss() {
	n.stop(errors.Join(errRemoved(n.disk.Dir), n.updateIdentity(func(id *identity) { id.Removed = true })))
}

func (n *Node) promote(id string) error {
	if !n.isMember(id) {
		return errors.New("only a member can be promoted")
	}
	if err := n.consensus.Load().AddVoter(hashiraft.ServerID(id), hashiraft.ServerAddress(id), 0, 0).Error(); err != nil {
		return retryLater(err)
	}
	return nil
}

// declareCapacity replicates how much this node's engine holds, so that whichever node leads keeps within it.
func (n *Node) declareCapacity(ctx context.Context, capacity int64) error {
	wanted := core.RecordOp{ID: core.RecordID{Kind: core.CapacityRecords, Name: n.NodeID()}, Delete: capacity == 0}
	if capacity > 0 {
		wanted.Value = fmt.Append(nil, capacity)
	}
	var declared []byte
	n.fsm.store.Read(func(v core.View) {
		if record := v.Record(wanted.ID); record != nil {
			declared = record.Value
		}
	})
	if slices.Equal(declared, wanted.Value) {
		return nil
	}
	_, err := n.Commit(ctx, core.Write{Records: []core.RecordOp{wanted}})
	return err
}
