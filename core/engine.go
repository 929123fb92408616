package core

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// Engine is what a storage author writes: named buckets of ordered bytes.
// It knows nothing of versions, formats or listeners.
//
// A bucket name is 1 to 255 bytes of UTF-8 without NUL. A bucket needs no
// creating: one that was never written is empty. A key is 1 to MaxKeySize
// arbitrary bytes and a value 0 to MaxValueSize. Names and keys compare as bytes.
//
// Get, Scan and open iterators are used from many goroutines, also during a
// Write. Write and Sync are called by one goroutine at a time. Close and Destroy
// are called last, once, after every iterator is closed.
//
// An engine keeps no slice that it is given and never changes one.
type Engine interface {
	// Get returns a value that the caller then owns, to keep and to change, or ErrNotFound.
	Get(ctx context.Context, bucket string, key []byte) ([]byte, error)

	// Scan returns the keys k with from <= k < to in ascending order, as they
	// were when Scan returned. An empty from or to leaves that end open.
	// An open iterator must not hold up Write or Sync. ctx covers its whole life.
	Scan(ctx context.Context, bucket string, from, to []byte) (Iterator, error)

	// Write applies all of the batch, in order, or none of it, also across a
	// crash. It need not reach stable storage before Sync.
	Write(ctx context.Context, batch []Mutation) error

	// Sync returns once every earlier Write would survive a power cut.
	Sync(ctx context.Context) error

	// Traits describes the engine. It does not change while the engine is open.
	Traits() Traits

	// Close releases the engine and keeps what was written.
	Close() error

	// Destroy closes the engine and erases what it stored. It may remove
	// EngineConfig.Dir or leave it, since that is made again before each Open.
	Destroy() error
}

// The largest key and value that an Engine is given.
const (
	MaxKeySize   = 1024
	MaxValueSize = 16 << 20
)

// Mutation sets or deletes one key. Deleting an absent key is not an error.
type Mutation struct {
	Bucket string
	Key    []byte
	Value  []byte
	Delete bool
}

// Iterator walks the result of a Scan. One goroutine uses it at a time.
type Iterator interface {
	// Next moves to the next pair, at first to the first one. It returns false
	// at the end and on failure, which Err tells apart.
	Next() bool
	// Key and Value are read-only, and valid until Next or Close.
	Key() []byte
	Value() []byte
	Err() error
	Close() error
}

// Traits are the facts about an engine that its callers must plan for.
type Traits struct {
	// Volatile is true when the engine is empty each time it opens.
	Volatile bool
	// Capacity is how many bytes of keys and values the engine should be given,
	// or 0 for no limit. The manager refuses a write past it before the write is
	// replicated. The engine itself must not, or replicas would diverge.
	Capacity int64
	// WriteDelay asks a node to gather a burst of writes for this long, and to hand them over as one
	// batch with each key once. It is for an engine in which each row or commit is expensive.
	WriteDelay time.Duration
}

// ErrNoURL is the kind of failure of a database engine that is opened without an address.
const ErrNoURL Code = "no_url"

// ErrCrashed marks the ErrUnavailable of an engine whose process ended during a call.
var ErrCrashed = errors.New("the engine crashed")

// EngineConfig is what a Provider gets to open an engine.
type EngineConfig struct {
	// Dir is an existing folder that belongs to this engine alone.
	Dir string
	// URL is the address of an engine's database server. It may hold a password.
	URL string
	// Copy names this node's rows in a database that others share: up to 64 letters, digits
	// and hyphens. It lasts as long as the node's Raft folder, and no other node has it.
	// It is empty where there is no node, as in an embedded store. An engine that needs
	// a name then makes one up, and keeps it in Dir.
	Copy string
	// Options are the engine's own settings, with kebab-case names.
	// An engine refuses a name that it does not know.
	Options map[string]string
	// Logger is never nil.
	Logger *slog.Logger
}
