package raft

import (
	"crypto/rand"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/raft/internal/batch"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/mesh"
	"github.com/keelson-config/keelson/raft/internal/peer"
	"github.com/keelson-config/keelson/raft/internal/stall"
)

// buildParts makes the node's parts, and gives each what it needs. It starts nothing.
func (n *Node) buildParts() {
	alive, self, config := n.alive, n.NodeID(), &n.config
	consensus, identity := &n.consensus, &n.identity
	appendLock := make(chan struct{}, 1)

	n.stalls = stall.NewDetector(config.ElectionTimeout)
	consensus.self, consensus.electionTimeout, consensus.stallLimit = self, config.ElectionTimeout, n.stalls.Limit
	n.epochs = newEpochs(alive, config.ElectionTimeout/4)
	n.fsm = fsm.New(fsm.Config{Disk: n.disk, NoSync: config.NoSync, Logger: n.logger, RateLimitedLogger: n.limitedLog})
	n.peers = peer.NewPool(alive, n.mesh.Dial, config.ElectionTimeout)
	n.streams = &streams{
		alive: alive, self: self, dial: n.mesh.Dial, serve: n.serve,
		accepted: make(chan net.Conn), connectionEnded: make(chan struct{}, 1),
	}
	n.transport = &transport{alive: alive, self: self, consensus: consensus, epochs: n.epochs, limitedLog: n.limitedLog}
	n.bootstrapper = &bootstrapper{
		alive: alive, self: self, config: config, raftConfig: n.raftConfig(), identity: identity,
		disk: n.disk, mesh: n.mesh, logger: n.logger, limitedLog: n.limitedLog,
	}
	n.health = &health{
		alive: alive, identity: identity, consensus: consensus, epochs: n.epochs, fsm: n.fsm, stalls: n.stalls,
		awaitedPeers: &n.bootstrapper.waiting,
	}
	n.router = &router{
		alive: alive, self: self, epochs: n.epochs, health: n.health, fsm: n.fsm, peers: n.peers,
		proposals:      batch.NewQueue(config.QueueLength, config.ApplyBatch, config.BatchBytes),
		forwards:       batch.NewQueue(config.QueueLength, config.ApplyBatch, config.BatchBytes),
		confirmations:  batch.NewQueue(maxWaitingReads, maxWaitingReads, 0),
		remoteReads:    batch.NewQueue(maxWaitingReads, maxWaitingReads, 0),
		writeDeadlines: batch.NewDeadlines(alive, writeTimeout),
		readDeadlines:  batch.NewDeadlines(alive, leaderWait+time.Second),
	}
	n.leader = &leader{
		alive: alive, compression: config.Compressor.compression(), consensus: consensus, epochs: n.epochs,
		fsm: n.fsm, fence: n.fence, peers: n.peers, stalls: n.stalls,
		proposals: n.router.proposals, appendLock: appendLock,
	}
	n.leader.notices.announce = n.leader.announceCommit
	n.status = &statusReporter{
		self: self, config: config, identity: identity, consensus: consensus, epochs: n.epochs,
		health: n.health, fence: n.fence, peers: n.peers, contacts: n.mesh.Contacts,
	}
	n.handover = &handover{
		alive: alive, self: self, electionTimeout: config.ElectionTimeout, consensus: consensus, epochs: n.epochs,
		transport: n.transport, statusOf: n.status.member, appendLock: appendLock, limitedLog: n.limitedLog,
	}
	n.membership = &membership{
		alive: alive, self: self, maxClusterVersion: config.maxClusterVersion, consensus: consensus, epochs: n.epochs,
		leader: n.leader, router: n.router, handover: n.handover, status: n.status,
		mesh: n.mesh, peers: n.peers, logger: n.logger,
	}
	n.failover = &failover{
		alive: alive, self: self, consensus: consensus, epochs: n.epochs, fsm: n.fsm, peers: n.peers,
		transport: n.transport, logger: n.logger, connectionEnded: n.streams.connectionEnded,
	}
	n.snapshotter = &snapshotter{
		alive: alive, tuning: config.Tuning, consensus: consensus, fsm: n.fsm, disk: n.disk,
		logger: n.logger, limitedLog: n.limitedLog,
	}
	n.verifier = &verifier{
		alive: alive, self: self, consensus: consensus, fsm: n.fsm, disk: n.disk, peers: n.peers,
		waitApplied: n.router.waitApplied, stepDown: n.handover.stepDown, diverged: &n.health.diverged,
		logger: n.logger, limitedLog: n.limitedLog,
	}
}

func (n *Node) openMesh() (err error) {
	var contacts map[string]mesh.Contact
	if err := n.disk.Load(contactsKey, &contacts); err != nil {
		return err
	}
	secret := n.config.Secret
	if len(secret) == 0 {
		secret = []byte(rand.Text())
	}
	n.mesh, err = mesh.New(n.alive, mesh.Config{
		Listener: n.config.Listener,
		Secret:   secret,
		Seeds:    slices.Concat(n.config.Peers, n.config.Join),
		Info:     n.nodeInfo,
		Serve:    n.serve,
		// A node that rejoins looks for its cluster before it has a store.
		IsRemoved:   func(id string) bool { return n.store != nil && wasRemoved(n.store, id) },
		OnRemoved:   n.stopAsRemoved,
		IsMember:    n.consensus.isMember,
		OnEncounter: n.fence.Observe,
		Logger:      n.limitedLog,
		Contacts: mesh.NewAddressBook(contacts, func(changed map[string]mesh.Contact) {
			if err := n.disk.Save(contactsKey, changed); err != nil {
				n.limitedLog.Warn("other nodes' addresses will have to be found again after a restart", "error", err)
			}
		}),
	})
	return err
}

// nodeInfo returns what this node says of itself in a handshake.
func (n *Node) nodeInfo() mesh.NodeInfo {
	id := n.identity.Load()
	info := mesh.NodeInfo{
		ID: id.Node, Group: n.config.Group, Cluster: id.Cluster, Founders: id.Founders,
		Leader: n.epochs.leader(), HTTPAddress: n.config.HTTPAddress,
		Version: storefmt.FirstClusterVersion, MaxVersion: n.config.maxClusterVersion,
		Location: locationOf(n.config.Dir), Joiner: len(n.config.Join) > 0, Lineage: n.fence.Lineage(),
	}
	if n.store != nil {
		info.Engine, _ = n.store.Engine()
		info.Version = n.store.ClusterVersion()
	}
	if seen := n.bootstrapper.seenPeers.Load(); seen != nil {
		info.SeenPeers = *seen
	}
	return info
}

// serve waits until Raft runs, and then passes an incoming connection to the RPC server or to the library.
func (n *Node) serve(purpose mesh.Purpose, conn net.Conn) {
	select {
	case <-n.running:
	case <-n.alive.Done():
		return
	}
	if purpose == mesh.ForCalls {
		n.rpcServer.ServeConn(conn)
		return
	}
	n.streams.deliver(conn)
}

// stopAsRemoved stops a node that has been removed from its cluster, and keeps it from starting again.
// It would otherwise serve old documents for ever, even to tokens that have been revoked.
func (n *Node) stopAsRemoved() {
	n.stop(errors.Join(errRemoved(n.disk.Dir), n.identity.update(func(id *identity) { id.Removed = true })))
}
