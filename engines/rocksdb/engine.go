//go:build rocksdb

package rocksdb

import (
	"bytes"
	"context"
	"errors"

	"github.com/linxGnu/grocksdb"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/internal/flatkey"
	"github.com/keelson-config/keelson/engines/internal/folder"
)

type engine struct {
	db       *grocksdb.DB
	families *families
	tuning   tuning
	dir      string
}

func (e *engine) Get(_ context.Context, bucket string, key []byte) ([]byte, error) {
	value, err := e.db.GetCF(e.tuning.read, e.families.of(bucket), flatkey.Join(bucket, key))
	if err != nil {
		return nil, translate(e.dir, err)
	}
	defer value.Free()
	if !value.Exists() {
		return nil, core.ErrNotFound
	}
	return bytes.Clone(value.Data()), nil
}

func (e *engine) Scan(_ context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	return e.scan(bucket, from, to), nil
}

func (e *engine) Write(_ context.Context, batch []core.Mutation) error {
	native := grocksdb.NewWriteBatch()
	defer native.Destroy()
	var key []byte
	for _, mutation := range batch {
		key = flatkey.Append(key[:0], mutation.Bucket, mutation.Key)
		if mutation.Delete {
			native.DeleteCF(e.families.of(mutation.Bucket), key)
			continue
		}
		if err := e.assignFamily(mutation.Bucket); err != nil {
			return err
		}
		native.PutCF(e.families.of(mutation.Bucket), key, mutation.Value)
	}
	return translate(e.dir, e.db.Write(e.tuning.write, native))
}

func (e *engine) Sync(context.Context) error { return translate(e.dir, e.db.FlushWAL(true)) }

func (e *engine) Traits() core.Traits { return core.Traits{} }

func (e *engine) Close() error {
	// A build with assertions aborts if a handle outlives its database.
	for _, family := range e.families.all() {
		family.Destroy()
	}
	e.db.Close()
	e.tuning.destroy()
	return nil
}

func (e *engine) Destroy() error { return errors.Join(e.Close(), folder.Empty(e.dir)) }
