//go:build rocksdb

package rocksdb

import (
	"github.com/linxGnu/grocksdb"

	"github.com/keelson-config/keelson/engines/internal/flatkey"
)

// iterator needs no snapshot, because RocksDB's iterator shows the data as it was when it was made.
type iterator struct {
	native    *grocksdb.Iterator
	read      *grocksdb.ReadOptions
	prefixLen int
	dir       string
	// onPair is true once Next has returned the pair that native stands on.
	onPair bool
}

func (e *engine) scan(bucket string, from, to []byte) *iterator {
	start, limit := flatkey.Range(bucket, from, to)
	read := grocksdb.NewDefaultReadOptions()
	read.SetIterateUpperBound(limit)
	native := e.db.NewIteratorCF(read, e.families.of(bucket))
	native.Seek(start)
	return &iterator{native: native, read: read, prefixLen: flatkey.PrefixLen(bucket), dir: e.dir}
}

func (i *iterator) Next() bool {
	if i.onPair {
		i.native.Next()
	}
	i.onPair = i.native.Valid()
	return i.onPair
}

func (i *iterator) Key() []byte { return i.native.Key().Data()[i.prefixLen:] }

func (i *iterator) Value() []byte {
	if value := i.native.Value(); value != nil {
		return value.Data()
	}
	return nil
}

func (i *iterator) Err() error {
	if i.native == nil {
		return nil
	}
	return translate(i.dir, i.native.Err())
}

func (i *iterator) Close() error {
	if i.native != nil {
		i.native.Close()
		i.read.Destroy()
		i.native = nil
	}
	return nil
}
