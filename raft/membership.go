package raft

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/raft/internal/mesh"
	"github.com/keelson-config/keelson/raft/internal/peer"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

// membershipChange is a change of members or of leader, which only the leader can make. It is sent between nodes.
type membershipChange = struct{ Action, ID string }

// The actions of a membershipChange.
const (
	actionRemove   = "remove"
	actionPromote  = "promote"
	actionTransfer = "transfer"
)

// removedRecords is the kind of record that marks a node id as removed.
// A node that was down at the time is told of its removal when it next calls a member.
const removedRecords = "removed-node"

// membership adds, promotes and removes members, moves leadership on request, and raises the cluster version.
// Any node can request a change. The leader makes it.
type membership struct {
	alive             context.Context
	self              string
	maxClusterVersion int
	consensus         *consensus
	epochs            *epochs
	leader            *leader
	router            *router
	handover          *handover
	status            *statusReporter
	mesh              *mesh.Mesh
	peers             *peer.Pool
	logger            *slog.Logger
	// store is set by Node.Start.
	store core.ConfigStoreManager

	// changeMu is held by the leader while it changes the members or the cluster version.
	changeMu sync.Mutex
}

// transfer makes a voter the leader or, for an empty id, any other voter that is healthy.
func (m *membership) transfer(ctx context.Context, id string) error {
	if id == "" {
		// The successor is chosen once, here, so that repeating the request cannot pass leadership on a second time.
		for _, node := range m.status.settledNodes(ctx) {
			if node.Healthy && node.Role == clusterinfo.RoleFollower {
				id = node.ID
			}
		}
		if id == "" {
			return core.Errorf(core.ErrRefused, "no other voter is healthy, so none can take over")
		}
	}
	if err := m.request(ctx, membershipChange{actionTransfer, id}); err != nil {
		return err
	}
	return m.router.linearize(ctx)
}

// request sends a change to the leader, and repeats it until a leader finds it made, or refuses it.
// Every change is safe to repeat.
func (m *membership) request(ctx context.Context, change membershipChange) error {
	for giveUp := time.Now().Add(3 * leaderWait); ; {
		err := m.requestOnce(change)
		if !errors.Is(err, tryAgain) {
			return err
		}
		if !wait.Sleep(ctx, retryPause) || m.alive.Err() != nil || time.Now().After(giveUp) {
			return core.Errorf(core.ErrOutcomeUnknown,
				"the change may not have been made: %v; see `keelson cluster status`", err)
		}
	}
}

func (m *membership) requestOnce(change membershipChange) error {
	if m.epochs.leader() == m.self {
		return m.apply(change)
	}
	answer, err := m.router.askRemoteLeader(changeMembershipMethod, change)
	if err != nil {
		return retryLater(errNoLeader)
	}
	if refusal := answer.Replies[0].Outcome.Err; refusal != nil {
		return refusal
	}
	return nil
}

// apply makes a change, if this node leads. It returns nil for a change that has been made already.
func (m *membership) apply(change membershipChange) error {
	m.changeMu.Lock()
	defer m.changeMu.Unlock()
	if _, err := m.leader.ensureLeading(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(m.alive, 2*leaderWait)
	defer cancel()
	nodes := m.status.settledNodes(ctx)
	at := slices.IndexFunc(nodes, func(node clusterinfo.NodeStatus) bool { return node.ID == change.ID })
	switch {
	case at < 0 && change.Action == actionRemove && wasRemoved(m.store, change.ID):
		return nil
	case at < 0:
		return core.Errorf(core.ErrNotFound, "the cluster has no node %.100q", change.ID)
	case change.Action == actionRemove:
		return m.removeIfSafe(ctx, nodes, change.ID)
	case change.Action == actionTransfer && change.ID == m.self,
		change.Action == actionPromote && nodes[at].Role != clusterinfo.RoleNonVoter:
		return nil
	case !nodes[at].Healthy:
		return core.Errorf(core.ErrRefused, "node %s is not healthy: %s", change.ID, nodes[at].Reason)
	case change.Action == actionPromote:
		return m.promote(change.ID)
	case nodes[at].Role == clusterinfo.RoleNonVoter:
		return core.Errorf(core.ErrRefused, "node %s has no vote, and so cannot lead", change.ID)
	}
	// Whether or not the transfer works, the request is repeated, so that whoever leads by then gives the answer.
	if err := m.handover.transferTo(change.ID); err != nil {
		return retryLater(err)
	}
	return retryLater(errNotLeader)
}

// removeIfSafe removes a member unless the rest would lack a quorum. A leader does not remove itself:
// it steps down, and its successor gets the repeated request.
func (m *membership) removeIfSafe(ctx context.Context, nodes []clusterinfo.NodeStatus, id string) error {
	voters, healthy := 0, 0
	for _, node := range nodes {
		if node.ID != id && node.Role != clusterinfo.RoleNonVoter {
			voters++
			// This node counts as healthy because it leads, even if its health check does not say so yet.
			if node.Healthy || node.ID == m.self {
				healthy++
			}
		}
	}
	if healthy <= voters/2 {
		return core.Errorf(core.ErrRefused,
			"without node %s, %d of %d voters would be healthy, which is no quorum; "+
				"first remove or bring back those that are down", id, healthy, voters)
	}
	if id == m.self {
		m.handover.stepDown()
		return errNotLeader
	}
	return m.remove(ctx, id)
}

func (m *membership) remove(ctx context.Context, id string) error {
	if err := m.consensus.Load().RemoveServer(hashiraft.ServerID(id), 0, 0).Error(); err != nil {
		return retryLater(err)
	}
	m.logger.Info("removed a node", "node", id)
	_, err := m.router.commit(ctx, core.Write{Records: []core.RecordOp{
		{ID: core.RecordID{Kind: removedRecords, Name: id}},
		{ID: core.RecordID{Kind: storefmt.CapacityRecords, Name: id}, Delete: true},
	}})
	return err
}

func (m *membership) promote(id string) error {
	if !m.consensus.isMember(id) {
		return errors.New("only a member can be promoted")
	}
	added := m.consensus.Load().AddVoter(hashiraft.ServerID(id), hashiraft.ServerAddress(id), 0, 0)
	if err := added.Error(); err != nil {
		return retryLater(err)
	}
	return nil
}

// admit adds a node as a non-voter. If the newcomer is a member whose data folder was emptied, admit first removes
// that member, because its old id will never answer again.
func (m *membership) admit(id string) error {
	m.changeMu.Lock()
	defer m.changeMu.Unlock()
	if _, err := m.leader.ensureLeading(); err != nil || m.consensus.isMember(id) {
		return err
	}
	ctx, cancel := context.WithTimeout(m.alive, leaderWait)
	defer cancel()
	if err := m.refuseOldRelease(id); err != nil {
		return err
	}
	m.mesh.Search(ctx)
	newcomer := m.mesh.Contacts.Lookup(id)
	for _, member := range m.consensus.others() {
		known := m.mesh.Contacts.Lookup(member)
		// A member that answers only seems to share the address, as it may behind a proxy.
		if known.Address != newcomer.Address && known.Listens != newcomer.Listens || m.peers.Answers(member) {
			continue
		}
		if !isSameNode(known, newcomer, m.mesh.Seeds) {
			m.logger.Warn("a new node has the address of a member that is down; "+
				"if that member is gone for good, run `keelson cluster remove` on it",
				"member", member, "new", id, "address", newcomer.Address)
			continue
		}
		m.logger.Warn("an empty node has taken a member's place, and replaces it",
			"old", member, "new", id, "address", newcomer.Address)
		if err := m.remove(ctx, member); err != nil {
			return err
		}
	}
	return m.consensus.Load().AddNonvoter(hashiraft.ServerID(id), hashiraft.ServerAddress(id), 0, 0).Error()
}

// isSameNode reports whether a newcomer that has a member's address is that member with an emptied folder. The
// address alone does not prove it: where addresses are assigned dynamically, the member may come back on another. The
// newcomer must also have the member's machine and folder, or its entry in the list of peers.
func isSameNode(member, newcomer mesh.Contact, peers []string) bool {
	if member.Location != "" && member.Location == newcomer.Location {
		return true
	}
	return !newcomer.Joiner && member.Address == newcomer.Address && slices.Contains(peers, member.Address)
}

// raiseClusterVersion runs on the leader. It asks every member which versions it supports, and appends an entry that
// raises the cluster version if all support a later one. A member that is down holds the version back, because it may
// return on either release.
func (m *membership) raiseClusterVersion(ctx context.Context) error {
	// The lock keeps a node on an old release from being admitted between the question and the entry.
	if m.store.ClusterVersion() >= m.maxClusterVersion || !m.changeMu.TryLock() {
		return nil
	}
	defer m.changeMu.Unlock()
	term, err := m.leader.ensureLeading()
	if err != nil {
		return err
	}
	shared := slices.MinFunc(m.status.cluster(ctx).Nodes, func(a, b clusterinfo.NodeStatus) int {
		return a.MaxClusterVersion - b.MaxClusterVersion
	}).MaxClusterVersion
	if shared <= m.store.ClusterVersion() || m.consensus.Load().CurrentTerm() != term {
		return nil
	}
	at, _, err := m.leader.append(storefmt.UpgradeEntry(shared))
	if err != nil {
		return err
	}
	m.leader.announceCommit(at)
	m.logger.Info("every member speaks a new cluster version, which is now in force", "clusterVersion", shared)
	return nil
}

// refuseOldRelease refuses a newcomer that does not support the cluster version. The mesh refuses most of those, but
// not one whose handshake came just before the version rose.
func (m *membership) refuseOldRelease(id string) error {
	supported := max(m.mesh.Contacts.Lookup(id).MaxVersion, storefmt.FirstClusterVersion)
	if version := m.store.ClusterVersion(); supported < version {
		return fmt.Errorf("the cluster is at version %d, and this node's release speaks only %d; upgrade this node",
			version, supported)
	}
	return nil
}

// wasRemoved reports whether a node has been removed from the cluster.
func wasRemoved(store core.Documents, id string) (removed bool) {
	store.Read(func(v core.State) { removed = v.Record(core.RecordID{Kind: removedRecords, Name: id}) != nil })
	return removed
}
