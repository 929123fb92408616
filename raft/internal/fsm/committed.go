package fsm

import (
	"errors"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// hashicorp/raft forgets its commit index at a restart, so the FSM saves one beside the log, under these keys.
const (
	// DurableKey holds a committed index up to which the log was synced. A log that ends before it is damaged.
	DurableKey = "durable"
	// committedKey holds the commit index at which a node with NoSync stopped. Its log may end before that.
	committedKey = "committed"
)

// SaveDurable records how far the log must reach at the next start. With NoSync that is index 0.
func (f *FSM) SaveDurable() error {
	disk := f.config.Disk
	var durable uint64
	if _, last, err := disk.Range(); err == nil && !f.config.NoSync {
		durable = min(f.committed.Load(), last)
	}
	var saved uint64
	if err := disk.Load(DurableKey, &saved); err != nil || saved == durable {
		return err
	}
	return disk.Save(DurableKey, durable)
}

// SaveCommitted records the commit index of a node that has stopped.
func (f *FSM) SaveCommitted() error {
	if f.config.NoSync {
		return errors.Join(f.SaveDurable(), f.config.Disk.Save(committedKey, f.committed.Load()))
	}
	return f.SaveDurable()
}

// knownCommitted returns how far a log is known to be committed,
// from the saved indexes and from the index in its last command's envelope.
func knownCommitted(d *logstore.Store, first, last uint64) (uint64, error) {
	var committed, durable, inEnvelope uint64
	if err := errors.Join(d.Load(committedKey, &committed), d.Load(DurableKey, &durable)); err != nil {
		return 0, err
	}
	for index := last; index >= max(first, 1); index-- {
		var entry hashiraft.Log
		if d.GetLog(index, &entry) == nil && entry.Type == hashiraft.LogCommand {
			_, inEnvelope, _ = Decode(entry.Data) // applying the entry will report the error
			break
		}
	}
	return min(max(committed, durable, inEnvelope), last), nil
}
