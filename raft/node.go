// Package raft replicates a [core.ConfigStoreManager] with hashicorp/raft.
//
// A [Node] is the store's [core.Log]. [Open] it, open the store with it as
// Options.Log, and [Node.Start] it on that store. From then on the store's own
// methods commit through the leader, from any node.
package raft

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/rpc"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/raft/internal/fence"
	"github.com/keelson-config/keelson/raft/internal/logstore"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// Node is one member of a cluster. A lone node is a cluster of one.
type Node struct {
	config       Config
	logger       *slog.Logger
	noisyLog     *slog.Logger
	consensusLog hclog.Logger

	alive context.Context
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup

	closing  sync.Once
	closeErr error

	disk        *logstore.Store
	identity    atomic.Pointer[identity]
	identifying sync.Mutex
	// lastAtOpen is the log's last index before this process, or a recovery just before it, added to it.
	lastAtOpen uint64
	logFailure atomic.Pointer[error]
	fsm        *fsm
	// heardCommit is the latest entry that a leader said was committed. commitDue prompts a look at it.
	heardCommit atomic.Pointer[point]
	commitDue   chan struct{}

	mesh      *mesh.Mesh
	fence     *fence.Fence
	streams   *streams
	transport *transport
	// connectionEnded prompts a look at whether the leader is gone.
	connectionEnded chan struct{}
	calls           *rpc.Server
	peers           sync.Map
	// seen and forming are an empty node's progress towards a cluster.
	seen    atomic.Pointer[[]string]
	forming atomic.Pointer[error]

	// consensus is the library's node. It is nil until the node has a cluster. Then running is closed.
	consensus atomic.Pointer[hashiraft.Raft]
	running   chan struct{}

	reign    atomic.Pointer[reign]
	reigning sync.Mutex
	// synced is the last reign in which this node caught up.
	synced atomic.Pointer[reign]
	// diverged is set while this node's state is known to differ from the leader's.
	diverged atomic.Pointer[error]
	// reshaping is held by the leader over a change of members.
	reshaping                sync.Mutex
	leaderChanges, snapshots atomic.Uint64
	watchers                 atomic.Pointer[atomic.Int64]
	// answer is given by AnswerWith.
	answer atomic.Pointer[func([]byte) []byte]
	// ledTerm is the last term in which this node, as leader, passed its barrier.
	ledTerm atomic.Uint64
	barrier sync.Mutex
	// appending is a lock that is held while an entry is in flight, and during a transfer of leadership.
	appending     chan struct{}
	stalls        stallWatch
	reconfiguring sync.Mutex

	// Writes and read barriers, for this node as leader and for another.
	proposals, forwards        *gatherer
	confirmations, remoteReads *gatherer

	writeDeadlines, readDeadlines *deadlines
	notices                       notices
}

var (
	_ core.Log            = (*Node)(nil)
	_ clusterinfo.Cluster = (*Node)(nil)
	_ core.EngineVetter   = (*Node)(nil)
)

// Open locks and reads the node's folder. If it fails, the listener is closed.
func Open(config Config) (_ *Node, err error) {
	config.Tuning = config.withDefaults()
	config.maxClusterVersion = cmp.Or(config.maxClusterVersion, core.MaxClusterVersion)
	if err := config.check(); err != nil {
		return nil, errors.Join(err, config.Listener.Close())
	}
	n := &Node{config: config, logger: cmp.Or(config.Logger, slog.Default()), commitDue: make(chan struct{}, 1), running: make(chan struct{})}
	n.alive, n.stop = context.WithCancelCause(context.Background())
	n.appending, n.stalls.limit = make(chan struct{}, 1), stallLimit(config.ElectionTimeout)
	n.noisyLog = quiet(n.logger)
	n.consensusLog = newLibraryLog(n.alive, n.noisyLog)
	n.reign.Store(n.newReign(""))
	n.streams, n.connectionEnded = &streams{node: n, accepted: make(chan net.Conn)}, make(chan struct{}, 1)
	n.writeDeadlines, n.readDeadlines = &deadlines{alive: n.alive, length: writeTimeout}, &deadlines{alive: n.alive, length: leaderWait + time.Second}
	n.notices.announce = n.announceCommit
	n.proposals = newGatherer(config.QueueLength, config.ApplyBatch, config.BatchBytes)
	n.forwards = newGatherer(config.QueueLength, config.ApplyBatch, config.BatchBytes)
	n.confirmations = newGatherer(waitingReads, waitingReads, 0)
	n.remoteReads = newGatherer(waitingReads, waitingReads, 0)
	_, absent := os.Stat(config.Dir)
	defer func() {
		if err == nil {
			return
		}
		err = errors.Join(err, n.Close())
		// A folder made here would stand in the way of putting the lost one back.
		if errors.Is(absent, os.ErrNotExist) && n.disk != nil {
			err = errors.Join(err, os.RemoveAll(config.Dir))
		}
	}()

	n.disk, err = logstore.Open(logstore.Config{
		Dir: config.Dir, SegmentSize: config.SegmentSize, NoSync: config.NoSync, Logger: n.consensusLog, Files: config.files,
	})
	if err != nil {
		return nil, err
	}
	stored, err := loadIdentity(n.disk, &config)
	if err != nil {
		return nil, err
	}
	n.identity.Store(cmp.Or(stored, &identity{Format: folderFormat, Node: newID()}))
	if n.lastAtOpen, err = n.disk.LastIndex(); err != nil {
		return nil, err
	}
	n.lastAtOpen = cmp.Or(n.identity.Load().RecoveredFrom, n.lastAtOpen)
	n.fsm = &fsm{ctx: context.Background(), disk: n.disk, logger: n.logger, failed: make(chan struct{}, 1)}
	n.fence = fence.New(fencedNode{n}, config.ElectionTimeout, n.noisyLog)
	n.calls = rpc.NewServer()
	if err := n.calls.RegisterName(serviceName, service{n}); err != nil {
		return nil, err
	}
	if err := n.openMesh(); err != nil || stored != nil {
		return n, err
	}
	if len(config.EngineFolders) > 0 {
		return n, n.rejoin()
	}
	return n, n.disk.Save(identityKey, n.identity.Load())
}

// waitingReads is how many linearizable reads may wait for the next confirmation.
const waitingReads = 16384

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
		Listener:  n.config.Listener,
		Secret:    secret,
		Seeds:     slices.Concat(n.config.Peers, n.config.Join),
		Card:      n.card,
		Serve:     n.serve,
		Removed:   n.wasRemoved,
		Dismissed: n.dismiss,
		Member:    n.isMember,
		Met:       n.fence.Meet,
		Logger:    n.noisyLog,
		Book: mesh.NewBook(contacts, func(changed map[string]mesh.Contact) {
			if err := n.disk.Save(contactsKey, changed); err != nil {
				n.noisyLog.Warn("other nodes' addresses will have to be found again after a restart", "error", err)
			}
		}),
	})
	return err
}

func (n *Node) card() mesh.Card {
	id := n.identity.Load()
	card := mesh.Card{
		ID: id.Node, Group: n.config.Group, Cluster: id.Cluster, Founders: id.Founders,
		Leader: n.reign.Load().leader, HTTPAddress: n.config.HTTPAddress,
		Version: core.FirstClusterVersion, Speaks: n.config.maxClusterVersion,
		Place: placeOf(n.config.Dir), Newcomer: len(n.config.Join) > 0, Lineage: n.fence.Lineage(),
	}
	if n.fsm.store != nil {
		card.Engine, _ = n.fsm.store.Engine()
		card.Version = n.fsm.store.ClusterVersion()
	}
	if seen := n.seen.Load(); seen != nil {
		card.Seen = *seen
	}
	return card
}

// NodeID is the node's id: random, and kept in its folder.
func (n *Node) NodeID() string { return n.identity.Load().Node }

// Copy is the name for this node's rows in a shared database. It starts with the node's id.
func (n *Node) Copy() string { return n.identity.Load().copyName() }

// ClusterID is empty until the node has founded or joined a cluster.
func (n *Node) ClusterID() string { return n.identity.Load().Cluster }

// Predecessors are the ids of the clusters from which this one was recovered, the oldest first.
func (n *Node) Predecessors() []string { return n.identity.Load().Predecessors }

// Start brings the store to the newest state that this node knows to be committed.
// Finding the other nodes and catching up with them goes on in the background; see Health.
func (n *Node) Start(store core.ConfigStoreManager) error {
	n.fsm.store = store
	if err := n.startFSM(); err != nil {
		return err
	}
	// A store on a stand-in for its engine must not pass for healthy.
	n.fsm.whileHealthy(func() error { return store.Probe(n.alive) })
	if err := n.saveDurable(); err != nil {
		n.logger.Warn("cannot write beside the log", "error", err)
	}
	n.tasks.Go(n.mesh.Run)
	if n.ClusterID() != "" {
		// Two processes with one id could vote twice, and acknowledge entries that only one of them has.
		if address := n.mesh.Twin(n.alive, n.config.ElectionTimeout/2); address != "" {
			return fmt.Errorf("node %s is already running at %s, so %s is a copy of its folder; a new node starts from an empty one, with --join", n.NodeID(), address, n.disk.Dir)
		}
		return n.run()
	}
	n.tasks.Go(func() {
		err := n.findCluster()
		if err == nil {
			n.forming.Store(nil)
			err = n.run()
		}
		if err != nil {
			n.stop(err)
		}
	})
	return nil
}

func (n *Node) afterWrite(err error) {
	if err != nil {
		n.logFailure.Store(&err)
		return
	}
	n.logFailure.Store(nil)
	if n.pendingCommit() != nil {
		wake.Up(n.commitDue)
	}
}

func (n *Node) run() error {
	n.transport = n.newTransport()
	store := &libraryStore{Store: n.disk, alive: n.alive, wrote: n.afterWrite, savedTerm: n.allowForDisk, busy: &n.stalls.disk}
	last, err := n.disk.LastIndex()
	if err != nil {
		return err
	}
	store.cachedLast.Store(last)
	consensus, err := hashiraft.NewRaft(n.raftConfig(), n.fsm, store, store, n.disk.Snapshots, n.transport)
	if err != nil {
		return fmt.Errorf("cannot start Raft from %s: %w", n.disk.Dir, err)
	}
	n.consensus.Store(consensus)
	if members := len(n.members()); len(n.config.Secret) == 0 && (members > 1 || n.identity.Load().Joining) {
		return fmt.Errorf("%s belongs to a cluster of several nodes; set KEELSON_CLUSTER_SECRET to that cluster's secret", n.disk.Dir)
	}
	if err := n.refuseForeignPeers(); err != nil {
		return err
	}
	n.followLeaders(consensus)
	close(n.running)

	for _, task := range []func(){
		func() { n.proposals.work(n.alive, n.propose) },
		// Two, so that one group travels while the leader commits another.
		func() { n.forwards.work(n.alive, n.forward) },
		func() { n.forwards.work(n.alive, n.forward) },
		func() { n.confirmations.work(n.alive, n.confirm) },
		func() { n.remoteReads.work(n.alive, n.readRemotely) },
		func() { n.mesh.Announce(n.alive); n.mesh.Search(n.alive) },
		n.transport.receive, n.applyHeardCommits, n.replaceDeadLeaders, n.syncWithLeaders,
		n.superviseStorage, n.watchForStalls, n.takeSnapshots,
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
	if slices.Equal(n.voters(), []string{n.NodeID()}) {
		return n.campaignNow()
	}
	return nil
}

// Done is closed when the node has been closed, or cannot go on. Err then says why.
func (n *Node) Done() <-chan struct{} { return n.alive.Done() }

// Err is nil while the node runs.
func (n *Node) Err() error { return context.Cause(n.alive) }

// Close hands over leadership and stops the node. The caller closes the store afterwards.
func (n *Node) Close() error {
	n.closing.Do(func() { n.closeErr = n.close() })
	return n.closeErr
}

func (n *Node) close() error {
	if n.alive.Err() == nil {
		n.handOver()
	}
	n.stop(errStopping)
	n.config.Listener.Close()
	// Tasks end first: the library, once shut down, leaves some of its futures unanswered.
	n.tasks.Wait()
	var err error
	if consensus := n.consensus.Load(); consensus != nil {
		err = errors.Join(consensus.Shutdown().Error(), n.saveCommitted())
	}
	if n.disk == nil {
		return err
	}
	return errors.Join(err, n.disk.Close())
}
