package leveldb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/syndtr/goleveldb/leveldb"
	leveldberrors "github.com/syndtr/goleveldb/leveldb/errors"
	"github.com/syndtr/goleveldb/leveldb/util"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/internal/flatkey"
	"github.com/keelson-config/keelson/engines/internal/folder"
)

// maxKeptBatch bounds the buffer that one large Write leaves behind.
const maxKeptBatch = 256 << 10

type engine struct {
	db  *leveldb.DB
	dir string

	// Write reuses these, as it has one caller at a time.
	batch leveldb.Batch
	key   []byte
}

func (e *engine) Get(_ context.Context, bucket string, key []byte) ([]byte, error) {
	value, err := e.db.Get(flatkey.Join(bucket, key), nil)
	return value, translate(e.dir, err)
}

func (e *engine) Scan(_ context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	start, limit := flatkey.Range(bucket, from, to)
	return &iterator{
		Iterator:  e.db.NewIterator(&util.Range{Start: start, Limit: limit}, nil),
		prefixLen: flatkey.PrefixLen(bucket),
		dir:       e.dir,
	}, nil
}

func (e *engine) Write(_ context.Context, batch []core.Mutation) error {
	e.resetBatch(batch)
	for _, mutation := range batch {
		e.key = flatkey.Append(e.key[:0], mutation.Bucket, mutation.Key)
		if mutation.Delete {
			e.batch.Delete(e.key)
		} else {
			e.batch.Put(e.key, mutation.Value)
		}
	}
	err := e.db.Write(&e.batch, nil)
	if cap(e.batch.Dump()) > maxKeptBatch {
		e.batch = leveldb.Batch{}
	}
	return translate(e.dir, err)
}

// resetBatch makes room at once: goleveldb grows a long batch in small steps,
// copying it each time.
func (e *engine) resetBatch(batch []core.Mutation) {
	const recordHeader = 11
	size := 0
	for _, mutation := range batch {
		size += recordHeader + flatkey.PrefixLen(mutation.Bucket) + len(mutation.Key) + len(mutation.Value)
	}
	if size > cap(e.batch.Dump()) {
		e.batch = *leveldb.MakeBatch(size)
	}
	e.batch.Reset()
}

// Sync flushes the journals itself. goleveldb's synced write covers only the
// newest, and misses one whose table is still being written.
func (e *engine) Sync(context.Context) error {
	entries, err := os.ReadDir(e.dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".log" {
			err = errors.Join(err, syncFile(filepath.Join(e.dir, entry.Name()), os.O_WRONLY))
		}
	}
	if runtime.GOOS != "windows" {
		err = errors.Join(err, syncFile(e.dir, os.O_RDONLY))
	}
	return translate(e.dir, err)
}

func syncFile(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // A journal is removed only once its table is on stable storage.
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (e *engine) Traits() core.Traits { return core.Traits{} }

func (e *engine) Close() error { return translate(e.dir, e.db.Close()) }

func (e *engine) Destroy() error { return errors.Join(e.Close(), folder.Empty(e.dir)) }

func translate(dir string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, leveldb.ErrNotFound):
		return core.ErrNotFound
	case leveldberrors.IsCorrupted(err):
		return folder.Damaged(dir, err)
	default:
		return fmt.Errorf("leveldb in %s: %w", dir, err)
	}
}
