// Package workload holds the load that is put on a configuration center, and the checks
// on its replies. It knows a system only by [System]. Start with [Plan.Cases].
package workload

import "context"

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
	Leader() (node int, err error)
	// Connect returns a client with a connection of its own to one node.
	Connect(node int) Client
	// Watch returns once the node will send each later version of the document. It ends with ctx.
	Watch(ctx context.Context, node int, doc Document) (Watcher, error)
	// PID is a node's process. Its children count as part of it.
	PID(node int) int
	// Stop ends the nodes and removes their files.
	Stop() error
}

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
