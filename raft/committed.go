package raft

import (
	"errors"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// The library forgets at a restart what was committed, so a node keeps it beside its log.
const (
	// durableKey is a committed index that the log was synced to, so a log that ends before it is damaged.
	durableKey = "durable"
	// committedKey takes its place when a node with NoSync stops, and promises nothing of the log.
	committedKey = "committed"
)

// saveDurable records how far the log must reach at the next start. A log that is not synced promises nothing.
func (n *Node) saveDurable() error {
	var durable uint64
	if _, last, err := n.disk.Range(); err == nil && !n.config.NoSync {
		durable = min(n.fsm.committed.Load(), last)
	}
	var saved uint64
	if err := n.disk.Load(durableKey, &saved); err != nil || saved == durable {
		return err
	}
	return n.disk.Save(durableKey, durable)
}

// saveCommitted is for a node that has stopped.
func (n *Node) saveCommitted() error {
	if n.config.NoSync {
		return errors.Join(n.saveDurable(), n.disk.Save(committedKey, n.fsm.committed.Load()))
	}
	return n.saveDurable()
}

// knownCommitted returns how far a log is committed, by what was saved and by its last command's envelope.
func knownCommitted(d *logstore.Store, first, last uint64) (uint64, error) {
	var committed, durable, sealed uint64
	if err := errors.Join(d.Load(committedKey, &committed), d.Load(durableKey, &durable)); err != nil {
		return 0, err
	}
	for index := last; index >= max(first, 1); index-- {
		var entry hashiraft.Log
		if d.GetLog(index, &entry) == nil && entry.Type == hashiraft.LogCommand {
			_, sealed, _ = unseal(entry.Data) // applying the entry will report its fault
			break
		}
	}
	return min(max(committed, durable, sealed), last), nil
}
