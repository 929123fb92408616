package raft

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/raft/internal/fence"
	"github.com/keelson-config/keelson/raft/internal/fsm"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// Restore creates dir as the Raft folder of a new cluster of one, which holds a backup. It checks the backup first,
// and leaves nothing behind if it fails.
func Restore(dir string, backup io.ReadSeeker) (info storefmt.SnapshotInfo, err error) {
	if info, err = storefmt.InspectSnapshot(backup); err != nil {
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
		return startNewCluster(d, id, "Restored from a backup")
	})
	defer os.RemoveAll(draft)
	if err != nil {
		return info, err
	}
	return info, os.Rename(draft, dir)
}

// draftFolder fills a temporary Raft folder beside dir. The caller renames it once it is complete.
func draftFolder(dir string, fill func(*logstore.Store) error) (draft string, err error) {
	draft = dir + ".restoring"
	if err := os.RemoveAll(draft); err != nil { // a command that was killed may have left one
		return draft, err
	}
	return draft, withDisk(draft, fill)
}

// firstTerm is the term of the snapshot that a new folder starts from.
const firstTerm = 1

func storeSnapshot(d *logstore.Store, node string, index uint64, snapshot io.Reader) error {
	sink, err := d.Snapshots.Create(hashiraft.SnapshotVersionMax, index, firstTerm,
		configurationOf(node), index, peerEncoder{})
	if err != nil {
		return err
	}
	if _, err := io.Copy(sink, snapshot); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

// peerEncoder is the one method of a transport that the snapshot store calls, to fill a field that only older
// versions of the library read.
type peerEncoder struct{ hashiraft.Transport }

func (peerEncoder) EncodePeer(_ hashiraft.ServerID, address hashiraft.ServerAddress) []byte {
	return []byte(address)
}

// Recover makes a stopped node the only member of a new cluster, with all that its log holds.
// The members of the old cluster are refused from then on, and stop when they learn of it.
func Recover(dir string) error {
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("there is no node's state to recover: %w; "+
			"if only the Raft folder is lost, see `keelson rebuild`", err)
	}
	return withDisk(dir, func(d *logstore.Store) error {
		var found identity
		if err := d.Load(identityKey, &found); err != nil {
			return err
		}
		if found.Format > folderFormat || found.Cluster == "" {
			return fmt.Errorf("%s holds no cluster that this release can recover", dir)
		}
		return startNewCluster(d, &found, "Recovered after the loss of a quorum")
	})
}

func withDisk(dir string, work func(*logstore.Store) error) error {
	d, err := logstore.Open(logstore.Config{Dir: dir})
	if err != nil {
		return err
	}
	return errors.Join(work(d), d.Close())
}

// startNewCluster appends two entries, and marks them as committed. The first makes this node the only member. The
// second bumps the revision, so that clients take every document for changed.
func startNewCluster(d *logstore.Store, id *identity, message string) error {
	snapshot, err := d.LatestSnapshot()
	if err != nil {
		return err
	}
	_, last, err := d.Range()
	if err != nil {
		return err
	}
	last = max(last, snapshot.Index)
	if last <= 1 {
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
	held, err := fsm.InspectSnapshot(d)
	if err != nil {
		return err
	}
	var entries []*hashiraft.Log
	for ; last < held.Index; last++ {
		entries = append(entries, &hashiraft.Log{Index: last + 1, Term: term, Type: hashiraft.LogNoop})
	}

	// Save the new cluster id first. With it, the mesh refuses the old members, so they never see the entries below.
	if id.Cluster != "" {
		id.Predecessors = append(id.Predecessors, id.Cluster)
	}
	id.RecoveredAt, id.RecoveredFrom, id.State = time.Now(), cmp.Or(id.RecoveredFrom, last), fence.State{}
	id.Cluster, id.Founders, id.Joining, id.Removed = newID(), []string{id.Node}, false, false
	id.Copy = id.Node + "-" + id.Cluster
	err = errors.Join(d.Save(identityKey, id), d.Save(contactsKey, nil), d.SetUint64(currentTermKey, term))
	if err != nil {
		return err
	}
	members := hashiraft.EncodeConfiguration(configurationOf(id.Node))
	bump := fsm.Encode(storefmt.BumpRevisionEntry(time.Now(), message), fsm.Uncompressed, last+2)
	entries = append(entries,
		&hashiraft.Log{Index: last + 1, Term: term, Type: hashiraft.LogConfiguration, Data: members},
		&hashiraft.Log{Index: last + 2, Term: term, Type: hashiraft.LogCommand, Data: bump})
	if err := d.StoreLogs(entries); err != nil {
		return err
	}
	return d.Save(fsm.DurableKey, last+2)
}
