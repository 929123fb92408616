package raft

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/raft/internal/fence"
	"github.com/keelson-config/keelson/raft/internal/mesh"
	"github.com/keelson-config/keelson/raft/internal/peer"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

const statusTimeout = time.Second

// noAnswer is the reason shown for a node that could not be asked.
const noAnswer = "it does not answer"

// statusReporter describes this node, and collects the descriptions of the other members.
type statusReporter struct {
	self      string
	config    *Config
	identity  *identityStore
	consensus *consensus
	epochs    *epochs
	health    *health
	fence     *fence.Fence
	peers     *peer.Pool
	contacts  *mesh.AddressBook
	// store is set by Node.Start.
	store    core.ConfigStoreManager
	watchers atomic.Pointer[atomic.Int64]
}

// own describes this node.
func (s *statusReporter) own() clusterinfo.NodeStatus {
	engine, _ := s.store.Engine()
	status := clusterinfo.NodeStatus{
		ID: s.self, Address: s.config.HTTPAddress,
		RaftAddress: cmp.Or(s.config.RaftAddress, s.config.Listener.Addr().String()),
		Engine:      engine, Version: s.config.Version, Revision: s.store.Revision(),
		MaxClusterVersion: s.config.maxClusterVersion, Alarm: s.fence.Alarm(),
	}
	state, reason := s.health.state()
	status.State, status.Healthy = state, reason == nil
	if reason != nil {
		status.Reason = reason.Error()
	}
	if watchers := s.watchers.Load(); watchers != nil {
		status.Watchers = watchers.Load()
	}
	return status
}

// cluster asks every member for its state.
func (s *statusReporter) cluster(ctx context.Context) clusterinfo.Status {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	members := s.consensus.members()
	status := clusterinfo.Status{
		ID: s.identity.Load().Cluster, Self: s.self, Leader: s.epochs.leader(),
		Nodes: make([]clusterinfo.NodeStatus, len(members)),
	}
	status.ClusterVersion = s.store.ClusterVersion()
	if consensus := s.consensus.Load(); consensus != nil {
		status.Term = consensus.CurrentTerm()
	}
	var asking sync.WaitGroup
	for i, member := range members {
		asking.Go(func() {
			node := s.member(ctx, string(member.ID))
			switch {
			case node.ID == status.Leader:
				node.Role = clusterinfo.RoleLeader
			case member.Suffrage == hashiraft.Voter:
				node.Role = clusterinfo.RoleFollower
			default:
				node.Role = clusterinfo.RoleNonVoter
			}
			status.Nodes[i] = node
		})
	}
	asking.Wait()
	measureLag(status.Nodes)
	return status
}

func measureLag(nodes []clusterinfo.NodeStatus) {
	var furthest uint64
	for _, node := range nodes {
		furthest = max(furthest, node.Revision)
	}
	for i, node := range nodes {
		if node.Answers() {
			nodes[i].Lag = furthest - node.Revision
		}
	}
}

func (s *statusReporter) member(ctx context.Context, id string) clusterinfo.NodeStatus {
	if id == s.self {
		return s.own()
	}
	status, err := peer.Call[clusterinfo.NodeStatus](ctx, s.peers, id, "Status", true)
	known := s.contacts.Lookup(id)
	switch {
	case err != nil:
		status = clusterinfo.NodeStatus{
			ID: id, Address: known.HTTPAddress, Engine: known.Engine,
			State: clusterinfo.NodeUnreachable, Reason: noAnswer,
		}
	// A release that supports only cluster version 1 sends neither MaxClusterVersion nor State.
	case status.MaxClusterVersion == 0:
		status.MaxClusterVersion, status.State = storefmt.FirstClusterVersion, clusterinfo.NodeUnhealthy
		if status.Healthy {
			status.State = clusterinfo.NodeHealthy
		}
	}
	status.RaftAddress = known.Address
	return status
}

// settledNodes returns the members' states. Just after an election it first gives the nodes that answer time to catch
// up with the new leader, so that none of them is mistaken for unhealthy.
func (s *statusReporter) settledNodes(ctx context.Context) []clusterinfo.NodeStatus {
	for {
		nodes := s.cluster(ctx).Nodes
		settling := slices.ContainsFunc(nodes, func(node clusterinfo.NodeStatus) bool {
			return node.Answers() && !node.Healthy
		})
		if !settling || time.Since(s.epochs.current().began) > leaderWait || !wait.Sleep(ctx, retryPause) {
			return nodes
		}
	}
}
