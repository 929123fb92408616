// Package raft replicates a [core.ConfigStoreManager] with hashicorp/raft, which comments here call "the library".
//
// A [Node] is the store's [core.Log]. [Open] it, open the store with it as
// Options.Log, and [Node.Start] it on that store. From then on the store's own
// methods commit through the leader, from any node.
//
// A write passes through these parts:
//
//  1. The router (router.go) queues it. On a follower, it forwards the queue to the leader in groups.
//  2. The leader (leader.go) prepares one log entry for a group of writes, and has the library replicate it.
//  3. On each node, the FSM (internal/fsm) applies the committed entry to the store.
//  4. The router returns once the node that took the write has applied the entry.
package raft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/rpc"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/raft/internal/fence"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/logstore"
	"github.com/keelson-config/keelson/raft/internal/mesh"
	"github.com/keelson-config/keelson/raft/internal/peer"
	"github.com/keelson-config/keelson/raft/internal/stall"
)

// Node is one member of a cluster. A lone node is a cluster of one.
// It builds the parts that do the work, starts and stops them, and passes calls on to them.
type Node struct {
	config Config
	// limitedLog is for messages that may repeat many times a second, and libraryLog for the Raft libraries.
	logger, limitedLog *slog.Logger
	libraryLog         hclog.Logger

	// alive ends when the node stops, and tasks are its background goroutines.
	alive     context.Context
	stop      context.CancelCauseFunc
	tasks     sync.WaitGroup
	closeOnce sync.Once
	closeErr  error

	// The node's data. store is nil until Start.
	disk     *logstore.Store
	identity identityStore
	fsm      *fsm.FSM
	store    core.ConfigStoreManager
	// lastAtOpen is the log's last index before this process, or a recovery just before it, added any entry.
	lastAtOpen uint64

	// The connections to other nodes.
	mesh      *mesh.Mesh
	peers     *peer.Pool
	streams   *streams
	transport *transport
	rpcServer *rpc.Server

	// running is closed once the node has a cluster and consensus holds the library's node.
	running   chan struct{}
	consensus consensus
	epochs    *epochs

	bootstrapper *bootstrapper
	router       *router
	leader       *leader
	membership   *membership
	handover     *handover
	failover     *failover
	snapshotter  *snapshotter
	fence        *fence.Fence
	stalls       *stall.Detector
	health       *health
	status       *statusReporter
	verifier     *verifier

	leaderChanges atomic.Uint64
	// answer is the function that AnswerWith was given.
	answer atomic.Pointer[func([]byte) []byte]
}

var (
	_ core.Log            = (*Node)(nil)
	_ clusterinfo.Cluster = (*Node)(nil)
	_ core.EngineVetter   = (*Node)(nil)
)

// Open locks and reads the node's folder. If it fails, the listener is closed.
func Open(config Config) (_ *Node, err error) {
	config.Tuning = config.withDefaults()
	config.maxClusterVersion = cmp.Or(config.maxClusterVersion, storefmt.MaxClusterVersion)
	if err := config.check(); err != nil {
		return nil, errors.Join(err, config.Listener.Close())
	}
	n := &Node{config: config, logger: cmp.Or(config.Logger, slog.Default()), running: make(chan struct{})}
	n.alive, n.stop = context.WithCancelCause(context.Background())
	n.limitedLog = rateLimited(n.logger)
	n.libraryLog = newLibraryLog(n.alive, n.limitedLog)
	_, statErr := os.Stat(config.Dir)
	defer func() {
		if err == nil {
			return
		}
		err = errors.Join(err, n.Close())
		// Remove a folder that was created here. It would be in the way if the operator puts a lost one back.
		if errors.Is(statErr, os.ErrNotExist) && n.disk != nil {
			err = errors.Join(err, os.RemoveAll(config.Dir))
		}
	}()

	n.disk, err = logstore.Open(logstore.Config{
		Dir: config.Dir, SegmentSize: config.SegmentSize, NoSync: config.NoSync,
		Logger: n.libraryLog, Files: config.files,
	})
	if err != nil {
		return nil, err
	}
	stored, err := loadIdentity(n.disk, &config)
	if err != nil {
		return nil, err
	}
	n.identity.disk = n.disk
	n.identity.Store(cmp.Or(stored, &identity{Format: folderFormat, Node: newID()}))
	if n.lastAtOpen, err = n.disk.LastIndex(); err != nil {
		return nil, err
	}
	n.lastAtOpen = cmp.Or(n.identity.Load().RecoveredFrom, n.lastAtOpen)
	n.fence = fence.New(fencedNode{n}, config.ElectionTimeout, n.limitedLog)
	n.rpcServer = rpc.NewServer()
	if err := n.rpcServer.RegisterName(peer.ServiceName, service{n}); err != nil {
		return nil, err
	}
	if err := n.openMesh(); err != nil {
		return n, err
	}
	n.buildParts()
	switch {
	case stored != nil:
		return n, nil
	case len(config.EngineFolders) > 0:
		return n, n.bootstrapper.rejoin()
	default:
		return n, n.disk.Save(identityKey, n.identity.Load())
	}
}

// Start brings the store to the newest state that this node knows to be committed.
// Finding the other nodes and catching up with them goes on in the background; see Health.
func (n *Node) Start(store core.ConfigStoreManager) error {
	n.store, n.status.store, n.membership.store, n.verifier.store = store, store, store, store
	if err := n.startFSM(); err != nil {
		return err
	}
	// A store whose database is down runs on a temporary engine in memory. It must not be reported as healthy.
	n.fsm.Probe(n.alive)
	if err := n.fsm.SaveDurable(); err != nil {
		n.logger.Warn("cannot write beside the log", "error", err)
	}
	n.tasks.Go(n.mesh.Run)
	if n.ClusterID() != "" {
		// Two processes with one id could vote twice, and acknowledge entries that only one of them has.
		if address := n.mesh.FindDuplicate(n.alive, n.config.ElectionTimeout/2); address != "" {
			return fmt.Errorf("node %s is already running at %s, so %s is a copy of its folder; "+
				"a new node starts from an empty one, with --join", n.NodeID(), address, n.disk.Dir)
		}
		return n.run()
	}
	n.tasks.Go(func() {
		err := n.bootstrapper.findCluster()
		if err == nil {
			n.bootstrapper.waiting.Store(nil)
			err = n.run()
		}
		if err != nil {
			n.stop(err)
		}
	})
	return nil
}

func (n *Node) afterLogWrite(err error) {
	if err != nil {
		n.health.logFailure.Store(&err)
		return
	}
	n.health.logFailure.Store(nil)
	n.fsm.LogWritten()
}

// run starts Raft and the background tasks, once the node has a cluster.
func (n *Node) run() error {
	n.transport.open(n.streams, n.disk, n.config.ElectionTimeout, n.libraryLog)
	store := &libraryStore{
		Store: n.disk, alive: n.alive, busy: &n.stalls.Disk,
		afterWrite: n.afterLogWrite, afterTermSaved: n.consensus.allowForDisk,
	}
	last, err := n.disk.LastIndex()
	if err != nil {
		return err
	}
	store.cachedLast.Store(last)
	library, err := hashiraft.NewRaft(n.raftConfig(), n.fsm, store, store, n.disk.Snapshots, n.transport)
	if err != nil {
		return fmt.Errorf("cannot start Raft from %s: %w", n.disk.Dir, err)
	}
	n.consensus.Store(library)
	if len(n.config.Secret) == 0 && (len(n.consensus.members()) > 1 || n.identity.Load().Joining) {
		return fmt.Errorf("%s belongs to a cluster of several nodes; "+
			"set KEELSON_CLUSTER_SECRET to that cluster's secret", n.disk.Dir)
	}
	if err := n.refuseForeignPeers(); err != nil {
		return err
	}
	n.epochs.follow(library, n.fence.NoteQuorum)
	close(n.running)

	for _, task := range []func(){
		func() { n.router.proposals.Work(n.alive, n.leader.propose) },
		// There are two forwarders, so that one group travels while the leader commits another.
		func() { n.router.forwards.Work(n.alive, n.router.forward) },
		func() { n.router.forwards.Work(n.alive, n.router.forward) },
		func() { n.router.confirmations.Work(n.alive, n.leader.confirm) },
		func() { n.router.remoteReads.Work(n.alive, n.router.readRemotely) },
		func() { n.mesh.Announce(n.alive); n.mesh.Search(n.alive) },
		n.transport.receive,
		func() { n.fsm.ApplyCommitNotices(n.alive) },
		n.failover.run,
		n.syncWithLeaders,
		func() { n.fsm.Supervise(n.alive, n.handover.stepDown) },
		n.watchForStalls,
		n.snapshotter.run,
		func() { n.fence.Run(n.alive) },
	} {
		n.tasks.Go(task)
	}
	if n.identity.Load().Joining {
		n.tasks.Go(n.join)
	}
	if n.config.ReportInterval > 0 {
		n.tasks.Go(n.report)
	}
	if slices.Equal(n.consensus.voters(), []string{n.NodeID()}) {
		return n.consensus.campaignNow()
	}
	return nil
}

// Done is closed when the node has been closed, or cannot go on. Err then says why.
func (n *Node) Done() <-chan struct{} { return n.alive.Done() }

// Err is nil while the node runs.
func (n *Node) Err() error { return context.Cause(n.alive) }

// Close hands over leadership and stops the node. The caller closes the store afterwards.
func (n *Node) Close() error {
	n.closeOnce.Do(func() { n.closeErr = n.close() })
	return n.closeErr
}

func (n *Node) close() error {
	// The parts are missing if Open failed before it built them.
	if n.alive.Err() == nil && n.handover != nil {
		n.handover.stepDown()
	}
	n.stop(errStopping)
	n.config.Listener.Close()
	// The tasks must end first. Once the library is shut down, it leaves some of its futures unanswered.
	n.tasks.Wait()
	var err error
	if library := n.consensus.Load(); library != nil {
		err = errors.Join(library.Shutdown().Error(), n.fsm.SaveCommitted())
	}
	if n.disk == nil {
		return err
	}
	return errors.Join(err, n.disk.Close())
}
