package core

import (
	"context"
	"io"
	"iter"
	"time"

	"github.com/keelson-config/keelson/core/format"
)

// ConfigStoreManager is all that the rest of Keelson knows of storage.
// It is safe for concurrent use. Reads come from this process's memory and never
// go back in time; call Linearize first to see every acknowledged write.
type ConfigStoreManager interface {
	KeyValues
	Catalog
	Documents
	Notifier
	Replica

	// Close stops listeners and releases the engine.
	Close() error
	// Destroy is Close, and then erases the engine's files.
	Destroy() error
}

// KeyValues treats a document as a table of flat keys. Each write returns the document's new version.
type KeyValues interface {
	// Get returns ErrNotFound if the document or the key is absent.
	Get(id DocID, key string) (string, error)
	// GetAll returns an empty map for an absent document.
	GetAll(id DocID) (map[string]string, error)
	// Put changes one key and leaves the rest of the text alone. It creates the document if need be.
	Put(ctx context.Context, id DocID, key, value string) (uint64, error)
	// PutAll replaces the document with one that holds exactly these keys.
	PutAll(ctx context.Context, id DocID, values map[string]string) (uint64, error)
	// Delete removes one key, or returns ErrNotFound.
	Delete(ctx context.Context, id DocID, key string) (uint64, error)
	// DeleteAll deletes the document, or returns ErrNotFound.
	DeleteAll(ctx context.Context, id DocID) (uint64, error)
	// Clear deletes every document at one revision, and leaves records alone.
	Clear(ctx context.Context) (uint64, error)
}

// Catalog says what exists. Lists are in byte order and leave out deleted documents.
type Catalog interface {
	GetAllNamespaces() []string
	GetAllDataIDs(namespace string) []string
	// GetConfigVersion returns the revision that last changed the document, its
	// deletion included, or the tombstone floor if nothing is known of it.
	GetConfigVersion(id DocID) uint64
	// Revision rises with every change.
	Revision() uint64
}

// Documents treats documents as whole texts, and has the general way to write.
type Documents interface {
	// Read calls read with the state at one revision. Writes wait meanwhile, so read
	// should only pick out what it needs, and must not call the manager.
	Read(read func(State))
	// Parse returns the keys and tree of a current document, from a bounded cache.
	Parse(doc *Document) (*format.Document, error)
	// History yields the kept versions of a document from the newest back, deletions included.
	History(ctx context.Context, id DocID) iter.Seq2[*Document, error]
	// Commit applies all of the write at one revision, or none of it.
	// It returns once this process's reads show the write.
	Commit(ctx context.Context, write Write) (Result, error)
	// DryRun works out what a write would do to this process's state, and commits nothing. If the
	// Guard refuses the write, the DryRunResult is still filled in.
	DryRun(ctx context.Context, write Write) (DryRunResult, error)
	// Linearize returns once reads show every write acknowledged before the call.
	Linearize(ctx context.Context) error
	// Limits returns the limits in force.
	Limits() Limits
	// Guarded reports whether the store was opened with an Options.Guard.
	Guarded() bool
}

// Notifier reports changes. A slow listener or subscriber never delays a write.
type Notifier interface {
	// AddConfigListener calls listener after each change to the document, in order,
	// on a goroutine of its own. A listener over 1,024 changes or 64 MiB behind gets
	// the rest as one event. A panic in it is logged.
	AddConfigListener(id DocID, listener func(ConfigEvent)) *Subscription
	// RemoveConfigListener ends the calls; one that has begun may finish later.
	RemoveConfigListener(subscription *Subscription)
	// Subscribe signals on the subscription's channel when a selected document may
	// have changed. Subscribe first and read second, or a change can slip between.
	Subscribe(selectors []DocID) *Subscription
}

// Replica is what a replicated log needs from the store that it drives.
//
// When the engine fails, these methods return that failure until Recover succeeds.
// Reads go on meanwhile from the last good state, and also after Recover or
// Restore until Apply has brought the engine up to that state again.
type Replica interface {
	// Prepare works out the log entry for the first writes, at least one, against the
	// current state. Their outcomes hold once Apply has accepted that entry.
	Prepare(writes []Write, now time.Time) (entry []byte, outcomes []Outcome, err error)
	// Apply stores an entry and its index in one engine batch. It ignores an index that
	// it already has, and an empty entry only records the index. For an entry prepared
	// against an older state it records the index and returns ErrStaleEntry.
	Apply(ctx context.Context, index uint64, entry []byte) error
	// AppliedIndex is the index of the last entry that the engine holds.
	AppliedIndex() uint64
	// ClusterVersion is the version of the entries that Prepare makes, of the rows and of snapshots.
	ClusterVersion() int
	// Snapshot cheaply fixes the current state, to be written while Apply goes on.
	Snapshot(ctx context.Context) (Snapshot, error)
	// Restore replaces the engine's contents with a snapshot taken on any engine.
	// An embedded store, which has no log to fall back on, must be empty.
	Restore(ctx context.Context, snapshot io.Reader) error
	// Reset empties a replicated store. It is for use before anything is served.
	Reset(ctx context.Context) error
	// Probe checks that the engine answers, and still holds the last entry applied.
	Probe(ctx context.Context) error
	// Check reads the whole engine, and compares it with the checksum. Apply waits meanwhile.
	Check(ctx context.Context) error
	// Digest returns the checksum of the state at AppliedIndex. It is the same on every replica at that index.
	Digest() Digest
	// Recover reopens the engine. In a replicated store, contents that cannot be
	// trusted are erased, so AppliedIndex may fall.
	Recover(ctx context.Context) error
	// Engine describes the engine under the store.
	Engine() (name string, traits Traits)
}

// Digest is the checksum of a state: its documents, history and records.
type Digest struct {
	Revision uint64
	// Bytes is the total size of the keys and values in the engine, and Sum is the total of their CRCs.
	Bytes int64
	Sum   uint64
}

// Snapshot is the whole state at one index, in a form that every engine restores.
type Snapshot interface {
	io.WriterTo
	// Close releases the snapshot, whether or not it was written.
	Close()
}

// EngineVetter is a Log that can refuse to start over an engine's data, where that may be the only copy.
type EngineVetter interface {
	// VetEngine is called before the store gives up an engine's data, either because another node wrote it or because
	// it is ahead of this node's log. If it returns an error, the data is left alone and the engine does not open.
	VetEngine(EngineData) error
}

// EngineData describes what an engine was found to hold.
type EngineData struct {
	Owner           string
	Index, Revision uint64
}

// Log orders the writes of a replicated store, through the methods of Replica.
type Log interface {
	// NodeID identifies this copy of the log. An engine that was filled under another id is rebuilt.
	NodeID() string
	// Commit returns once this process has applied the write.
	Commit(ctx context.Context, write Write) (Result, error)
	// Linearize returns once this process has applied every write acknowledged before the call.
	Linearize(ctx context.Context) error
}
