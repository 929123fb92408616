//go:build rocksdb

package rocksdb

import (
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/linxGnu/grocksdb"
)

// sharedFamily is the family that RocksDB always has.
const sharedFamily = "default"

// families knows where each bucket lives: in its own family if it has one, else
// in the shared one. Keys carry their bucket's name in both, so one layout serves.
type families struct {
	shared *grocksdb.ColumnFamilyHandle

	// mu guards own against the one writer, which alone uses the fields after it.
	mu  sync.RWMutex
	own map[string]*grocksdb.ColumnFamilyHandle
	// remaining is how many more namespaces may get a family.
	remaining int
	// keptShared are the buckets that could have had a family, but already had keys in the shared one. They stay there.
	keptShared map[string]bool
}

func openFamilies(dir string, options *grocksdb.Options, limit int) (*grocksdb.DB, *families, error) {
	names := []string{sharedFamily}
	if _, err := os.Stat(filepath.Join(dir, "CURRENT")); !errors.Is(err, fs.ErrNotExist) {
		if names, err = grocksdb.ListColumnFamilies(options, dir); err != nil {
			return nil, nil, err
		}
	}
	familyOptions := slices.Repeat([]*grocksdb.Options{options}, len(names))
	db, handles, err := grocksdb.OpenDbColumnFamilies(options, dir, names, familyOptions)
	if err != nil {
		return nil, nil, err
	}

	opened := &families{own: map[string]*grocksdb.ColumnFamilyHandle{}, remaining: limit, keptShared: map[string]bool{}}
	for i, name := range names {
		if name == sharedFamily {
			opened.shared = handles[i]
		} else {
			opened.add(bucketName(name), handles[i])
		}
	}
	return db, opened, nil
}

// familyName escapes what RocksDB's OPTIONS file cannot hold, and the name it reserves.
func familyName(bucket string) string {
	if bucket == sharedFamily {
		return "%64efault"
	}
	return url.QueryEscape(bucket)
}

func bucketName(family string) string {
	bucket, err := url.QueryUnescape(family)
	if err != nil {
		return family // Some other program made it.
	}
	return bucket
}

// isReserved reports whether a bucket is one of the manager's own, and not a namespace. Those are few, and the busiest.
func isReserved(bucket string) bool {
	return bucket == "config_version" || strings.HasPrefix(bucket, ".")
}

func (f *families) add(bucket string, family *grocksdb.ColumnFamilyHandle) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.own[bucket] = family
	if !isReserved(bucket) {
		f.remaining--
	}
}

func (f *families) of(bucket string) *grocksdb.ColumnFamilyHandle {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if family, ok := f.own[bucket]; ok {
		return family
	}
	return f.shared
}

func (f *families) all() []*grocksdb.ColumnFamilyHandle {
	return append(slices.Collect(maps.Values(f.own)), f.shared)
}

// assignFamily creates a family for a bucket that should have one. A bucket that has keys in the
// shared family gets none, or raising the limit would hide those keys.
func (e *engine) assignFamily(bucket string) error {
	f := e.families
	if f.own[bucket] != nil || f.keptShared[bucket] || f.remaining <= 0 && !isReserved(bucket) {
		return nil
	}
	keys := e.scan(bucket, nil, nil)
	defer keys.Close()
	if keys.Next() {
		f.keptShared[bucket] = true
		return nil
	}
	if err := keys.Err(); err != nil {
		return err
	}
	family, err := e.db.CreateColumnFamily(e.tuning.db, familyName(bucket))
	if err != nil {
		return translate(e.dir, err)
	}
	f.add(bucket, family)
	return nil
}
