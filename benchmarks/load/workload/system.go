// Package workload holds the load that is put on a configuration center, and the checks
// on its replies. It knows a system only by [System]. Start with [Plan.Cases].
package workload

import (
	"context"
	"errors"
	"math"
	"time"
)

// Patience is how long a healthy cluster may take to answer.
const Patience = 30 * time.Second

// ErrNoLeader is from [Cluster.Leader].
var ErrNoLeader = errors.New("the cluster has no leader")

// System is one contender: a product, with its settings.
type System interface {
	Name() string
	Traits() Traits
	// Start returns once a new, empty cluster takes requests.
	Start(ctx context.Context, layout Layout) (Cluster, error)
}

// Traits decide which cases a system takes part in, and how.
type Traits struct {
	Can Ability
	// WarmUp is added to that of each load, for a runtime that compiles as it goes.
	WarmUp time.Duration
	// MostRuns, if set, saves time on a system that no goal depends on.
	MostRuns int
}

// Ability is a set of things that a system can do, beyond local reads on one node.
type Ability uint

// A system that Replicates takes writes in a cluster. With KeelsonsOwn, its cluster is a [Keelson].
const (
	Replicates Ability = 1 << iota
	Linearizes
	Streams
	LongPolls
	KeelsonsOwn
)

// Layout describes the cluster that a case needs.
type Layout struct {
	// Nodes vote. Replicas do not, and are numbered after them.
	Nodes, Replicas int
	// SnapshotEverySecond is for a system whose snapshots copy its data.
	SnapshotEverySecond bool
	// Launcher goes before each node's command line, to pin it to a core.
	Launcher []string
}

// Cluster is running nodes, numbered from 0.
type Cluster interface {
	Leader() (Leader, error)
	// Connect returns a client of one node, which gives up on a request after the timeout.
	Connect(node int, timeout time.Duration) Client
	// Watch returns once the node will send each later version of the document. The watcher has
	// a connection of its own, and ends with ctx.
	Watch(ctx context.Context, node int, doc Document, delivery Delivery) (Watcher, error)
	// PID is a node's process. Its children count as part of it.
	PID(node int) int
	// Kill ends a node as kill -9 does.
	Kill(node int) error
	// Stop ends the nodes and removes their files.
	Stop() error
}

// Keelson is a cluster with what only Keelson is asked for. Its clients are each a [RouteReader].
type Keelson interface {
	Cluster
	// Halt stops a node cleanly. Restart returns once it is healthy again.
	Halt(node int) error
	Restart(node int) error
	Metric(node int, name string) (float64, error)
	// Search returns the names of the documents that hold a text.
	Search(node int, text string) ([]string, error)
	// Backup downloads one, and returns its size.
	Backup(ctx context.Context, node int) (int64, error)
	// Get returns what `keelson get` prints.
	Get(ctx context.Context, node int, doc Document) ([]byte, error)
}

// Releaser is a Cluster that may be set to serve a candidate in the place of a document.
type Releaser interface {
	Offer(doc Document, candidate []byte) error
}

// Leader is the node that leads, and its Raft term.
type Leader struct {
	Node int
	Term uint64
}

// Delivery is how a watcher hears of changes.
type Delivery string

// Quickest is whatever tells a lone watcher soonest.
const (
	Streamed Delivery = "streamed"
	LongPoll Delivery = "long-poll"
	Quickest Delivery = "quickest"
)

// Document names a document. Format is also its usual suffix.
type Document struct{ Name, Format string }

// AppendTo adds the name with its suffix.
func (d Document) AppendTo(text []byte) []byte {
	return append(append(append(text, d.Name...), '.'), d.Format...)
}

func (d Document) String() string { return string(d.AppendTo(nil)) }

// Unversioned is what a write returns in a system whose reply has no version.
const Unversioned = math.MaxUint64

// Client serves one goroutine, and never retries. A write returns a version that rises
// with each write. What a read returns is valid until the next call.
type Client interface {
	Put(doc Document, text []byte) (version uint64, err error)
	SetKey(doc Document, key string, value []byte) (version uint64, err error)
	// ReadLocal reads as applications do. It may spell a JSON document in its own way.
	ReadLocal(doc Document) ([]byte, error)
	// Read and ReadKey are linearizable. Without that ability, Read at the leader shows its acknowledged writes.
	Read(doc Document) ([]byte, error)
	ReadKey(doc Document, key string) ([]byte, error)
	Close()
}

// Watcher receives the versions of one document.
type Watcher interface {
	// Next waits for a version, and returns its text.
	Next() (string, error)
}
