// Package workload holds the load that is put on a configuration center, and the checks
// on its replies. It knows a system only by [System]. Start with [Plan.Cases].
package workload

import (
	"context"
	"errors"
	"time"
)

// Patience is how long a healthy cluster may take to answer.
const Patience = 30 * time.Second

// ErrNoLeader is from [Cluster.Leader].
var ErrNoLeader = errors.New("the cluster has no leader")

// System is one contender: a product, with its settings.
type System interface {
	Name() string
	// Start returns once a new, empty cluster takes requests.
	Start(ctx context.Context, layout Layout) (Cluster, error)
}

// Layout describes the cluster that a case needs.
type Layout struct {
	Nodes int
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

// Leader is the node that leads, and its Raft term.
type Leader struct {
	Node int
	Term uint64
}

// Delivery is how a watcher hears of changes.
type Delivery string

// Only Keelson is asked for long polls.
const (
	Streamed Delivery = "streamed"
	LongPoll Delivery = "long-poll"
)

// Document names a document. Format is also its usual suffix.
type Document struct{ Name, Format string }

// Client serves one goroutine, and never retries. A write returns a version that rises
// with each write. What a read returns is valid until the next call.
type Client interface {
	Put(doc Document, text []byte) (version uint64, err error)
	SetKey(doc Document, key string, value []byte) (version uint64, err error)
	// ReadLocal reads as applications do. It may spell a JSON document in its own way.
	ReadLocal(doc Document) ([]byte, error)
	// Read and ReadKey are linearizable.
	Read(doc Document) ([]byte, error)
	ReadKey(doc Document, key string) ([]byte, error)
	Close()
}

// Watcher receives the versions of one document.
type Watcher interface {
	// Next waits for a version, and returns its text.
	Next() (string, error)
}
