package raft

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/fence"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// Restore makes a folder that does not exist yet into that of a new cluster of one, which holds a backup.
// It checks the backup on the way, and leaves nothing behind if it fails.
func Restore(dir string, backup io.ReadSeeker) (info core.SnapshotInfo, err error) {
	if info, err = core.InspectSnapshot(backup); err != nil {
		return info, err
	}
	if _, err := backup.Seek(0, io.SeekStart); err != nil {
		return info, err
	}
	draft, err := draftFolder(dir, func(d *logstore.Store) error {
		id := &identity{Format: folderFormat, Node: newID()}
		if err := storeSnapshot(d, id.Node, info.Index, backup); err != nil {
			return err
		}
		return startOver(d, id, "Restored from a backup")
	})
	defer os.RemoveAll(draft)
	if err != nil {
		return info, err
	}
	return info, os.Rename(draft, dir)
}

// draftFolder fills a Raft folder beside dir, so that it gets its name only once it is whole.
func draftFolder(dir string, fill func(*logstore.Store) error) (draft string, err error) {
	draft = dir + ".restoring"
	if err := os.RemoveAll(draft); err != nil { // that of a command that was killed
		return draft, err
	}
	return draft, withDisk(draft, fill)
}

// firstTerm is the term of the snapshot that a new folder starts from.
const firstTerm = 1

func storeSnapshot(d *logstore.Store, node string, index uint64, snapshot io.Reader) error {
	sink, err := d.Snapshots.Create(hashiraft.SnapshotVersionMax, index, firstTerm, configurationOf(node), index, peerEncoder{})
	if err != nil {
		return err
	}
	if _, err := io.Copy(sink, snapshot); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

// peerEncoder is the part of a transport that the snapshot store uses, for a field that only older libraries read.
type peerEncoder struct{ hashiraft.Transport }

func (peerEncoder) EncodePeer(_ hashiraft.ServerID, address hashiraft.ServerAddress) []byte {
	return []byte(address)
}

// Recover makes a stopped node the only member of a new cluster, with all that its log holds.
// The members of the old cluster are refused from then on, and stop when they learn of it.
func Recover(dir string) error {
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("there is no node's state to recover: %w; if only the Raft folder is lost, see `keelson rebuild`", err)
	}
	return withDisk(dir, func(d *logstore.Store) error {
		var found identity
		if err := d.Load(identityKey, &found); err != nil {
			return err
		}
		if found.Format > folderFormat || found.Cluster == "" {
			return fmt.Errorf("%s holds no cluster that this release can recover", dir)
		}
		return startOver(d, &found, "Recovered after the loss of a quorum")
	})
}

func withDisk(dir string, work func(*logstore.Store) error) error {
	d, err := logstore.Open(logstore.Config{Dir: dir})
	if err != nil {
		return err
	}
	return errors.Join(work(d), d.Close())
}

// startOver appends the entries that make the node a cluster of one with new versions, and takes them as committed.
func startOver(d *logstore.Store, id *identity, message string) error {
	snapshot, err := d.LatestSnapshot()
	if err != nil {
		return err
	}
	_, last, err := d.Range()
	if err != nil {
		return err
	}
	if last = max(last, snapshot.Index); last <= 1 {
		return fmt.Errorf("%s holds no data yet", d.Dir)
	}
	if err := errors.Join(d.CheckSnapshot(), d.CheckEntries(snapshot.Index+1)); err != nil {
		return err
	}
	term, err := d.GetUint64(currentTermKey)
	if err != nil {
		return err
	}
	term = max(term, snapshot.Term) + 1

	// The FSM skips every entry that the snapshot already holds, so the new ones must come after those.
	held, err := inspectSnapshot(d)
	if err != nil {
		return err
	}
	var entries []*hashiraft.Log
	for ; last < held.Index; last++ {
		entries = append(entries, &hashiraft.Log{Index: last + 1, Term: term, Type: hashiraft.LogNoop})
	}

	// The new cluster id comes first: with it, no old member will ever be shown the entries below.
	if id.Cluster != "" {
		id.Predecessors = append(id.Predecessors, id.Cluster)
	}
	id.RecoveredAt, id.RecoveredFrom, id.State = time.Now(), cmp.Or(id.RecoveredFrom, last), fence.State{}
	id.Cluster, id.Founders, id.Joining, id.Removed = newID(), []string{id.Node}, false, false
	id.Copy = id.Node + "-" + id.Cluster
	if err := errors.Join(d.Save(identityKey, id), d.Save(contactsKey, nil), d.SetUint64(currentTermKey, term)); err != nil {
		return err
	}
	err = d.StoreLogs(append(entries, []*hashiraft.Log{
		{Index: last + 1, Term: term, Type: hashiraft.LogConfiguration, Data: hashiraft.EncodeConfiguration(configurationOf(id.Node))},
		{Index: last + 2, Term: term, Type: hashiraft.LogCommand, Data: seal(core.BumpRevisionEntry(time.Now(), message), NoCompressor, last+2)},
	}...))
	if err != nil {
		return err
	}
	return d.Save(durableKey, last+2)
}
