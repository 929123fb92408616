package logstore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft-wal/metadb"
	waltypes "github.com/hashicorp/raft-wal/types"
	"go.etcd.io/bbolt"
)

// metaFile is wal-meta.db, a bolt file in raft-wal's layout: the list of the log's segments, and the small values.
//
// Reads come from memory, which holds only what was committed. Every commit writes all of it, so it also undoes
// whatever a failed commit left in the file.
type metaFile struct {
	path      string
	committed atomic.Pointer[metaContent]

	mu     sync.Mutex
	db     *bbolt.DB // nil from a failed commit until the next good one
	closed bool
}

// metaContent is never changed once it is committed.
type metaContent struct {
	list   waltypes.PersistentState
	values map[string][]byte
}

// boltLockTimeout bounds the wait for bolt's own lock, which another process can hold if the folder's was deleted.
const boltLockTimeout = 5 * time.Second

// createMetaFile gives the file its name only once it is whole.
func createMetaFile(path string) error {
	draft := path + draftSuffix
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	db, err := bbolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(new(metaContent).write), db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func openMetaFile(path string) (m *metaFile, err error) {
	// bolt trusts its pages: a bad one makes it panic, or read outside its mapping.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			m, err = nil, damaged(path, "holds a page that cannot be read (%v)", cause)
		}
	}()
	content, err := readMetaFile(path)
	if err != nil {
		return nil, err
	}
	m = &metaFile{path: path}
	m.committed.Store(content)
	m.db, err = openBolt(path)
	return m, err
}

// readMetaFile opens the file read-only, because bolt then touches no page before the file's length is checked.
func readMetaFile(path string) (*metaContent, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return nil, damaged(path, "is empty")
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: boltLockTimeout})
	var systemError *fs.PathError
	switch {
	case errors.Is(err, bbolt.ErrTimeout):
		return nil, inUse(path)
	case errors.As(err, &systemError):
		return nil, err
	case err != nil:
		return nil, damaged(path, "cannot be read (%v)", err)
	}
	defer db.Close()

	content := &metaContent{values: map[string][]byte{}}
	return content, db.View(func(tx *bbolt.Tx) error {
		if info.Size() < tx.Size() {
			return damaged(path, "is cut short: it has %d of its %d bytes", info.Size(), tx.Size())
		}
		lists, values := tx.Bucket([]byte(metadb.MetaBucket)), tx.Bucket([]byte(metadb.StableBucket))
		if lists == nil || values == nil {
			return damaged(path, "holds no list of the log's files")
		}
		if list := lists.Get([]byte(metadb.MetaKey)); list != nil {
			if err := json.Unmarshal(list, &content.list); err != nil {
				return damaged(path, "holds a list of the log's files that cannot be read (%v)", err)
			}
		}
		return values.ForEach(func(key, value []byte) error {
			content.values[string(key)] = bytes.Clone(value)
			return nil
		})
	})
}

// openBolt opens the file for writing, and makes its last transaction durable. That transaction may have reached only
// the page cache, and the next one would overwrite pages which the one before it needs.
func openBolt(path string) (*bbolt.DB, error) {
	var file *os.File
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{
		Timeout: boltLockTimeout,
		OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
			return file, err
		},
	})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	// A transaction ends by writing one of the first two pages. bolt has synced all its others by then.
	if err := resync(file, 0, 2*int64(db.Info().PageSize)); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// commit applies change to a copy of the content, and stores the result in one transaction.
func (m *metaFile) commit(change func(*metaContent)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return waltypes.ErrClosed
	}
	if m.db == nil {
		db, err := openBolt(m.path)
		if err != nil {
			return err
		}
		m.db = db
	}
	content := *m.committed.Load()
	content.values = maps.Clone(content.values)
	change(&content)
	if err := m.db.Update(content.write); err != nil {
		_ = m.db.Close()
		m.db = nil
		return fmt.Errorf("write %s: %w", m.path, err)
	}
	m.committed.Store(&content)
	return nil
}

// undoFailedCommit makes sure that the file holds what memory does.
func (m *metaFile) undoFailedCommit() error {
	m.mu.Lock()
	failed := m.db == nil
	m.mu.Unlock()
	if !failed {
		return nil
	}
	return m.commit(func(*metaContent) {})
}

func (c *metaContent) write(tx *bbolt.Tx) error {
	list, err := json.Marshal(c.list)
	if err != nil {
		return err
	}
	if err := replaceBucket(tx, metadb.MetaBucket, map[string][]byte{metadb.MetaKey: list}); err != nil {
		return err
	}
	return replaceBucket(tx, metadb.StableBucket, c.values)
}

func replaceBucket(tx *bbolt.Tx, name string, values map[string][]byte) error {
	if err := tx.DeleteBucket([]byte(name)); err != nil && !errors.Is(err, bbolt.ErrBucketNotFound) {
		return err
	}
	bucket, err := tx.CreateBucket([]byte(name))
	if err != nil {
		return err
	}
	for key, value := range values {
		if err := bucket.Put([]byte(key), value); err != nil {
			return err
		}
	}
	return nil
}

func (m *metaFile) close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	if m.db == nil {
		return nil
	}
	return m.db.Close()
}

// The methods below are raft-wal's MetaStore.

func (m *metaFile) Load(string) (waltypes.PersistentState, error) {
	return m.committed.Load().list, nil
}

func (m *metaFile) CommitState(list waltypes.PersistentState) error {
	return m.commit(func(c *metaContent) { c.list = list })
}

func (m *metaFile) GetStable(key []byte) ([]byte, error) {
	return bytes.Clone(m.committed.Load().values[string(key)]), nil
}

func (m *metaFile) SetStable(key, value []byte) error {
	return m.commit(func(c *metaContent) { c.set(string(key), value) })
}

// Close does nothing, because the file outlives a WAL that is reopened.
func (m *metaFile) Close() error { return nil }

// set deletes the key if value is nil.
func (c *metaContent) set(key string, value []byte) {
	if value == nil {
		delete(c.values, key)
		return
	}
	c.values[key] = bytes.Clone(value)
}
