//go:build rocksdb

package rocksdb

import "github.com/linxGnu/grocksdb"

// noInfoLog is RocksDB's HEADER_LEVEL, at which its log stays empty. With assertions on, as in
// Debian's build, RocksDB aborts the process when it cannot write that log, as on a full disk.
// A higher level has no name, so RocksDB could not write it to its OPTIONS file.
const noInfoLog = grocksdb.InfoLogLevel(5)

// tuning holds the C objects that must last as long as the database.
type tuning struct {
	db    *grocksdb.Options
	read  *grocksdb.ReadOptions
	write *grocksdb.WriteOptions
	cache *grocksdb.Cache
}

// newTuning bounds memory for the database as a whole, however many families it has.
func newTuning(writeBuffer, blockCache uint64) tuning {
	cache := grocksdb.NewLRUCache(blockCache)
	table := grocksdb.NewDefaultBlockBasedTableOptions()
	defer table.Destroy() // db takes a copy.
	table.SetBlockCache(cache)

	db := grocksdb.NewDefaultOptions()
	db.SetCreateIfMissing(true)
	db.SetBlockBasedTableFactory(table)
	db.SetDbWriteBufferSize(writeBuffer)
	db.SetWriteBufferSize(writeBuffer / 4)
	db.SetArenaBlockSize(64 << 10)
	// Without a bound, one quiet family keeps every log file alive.
	db.SetMaxTotalWalSize(2 * writeBuffer)
	db.SetMaxOpenFiles(512)
	db.SetInfoLogLevel(noInfoLog)
	db.SetKeepLogFileNum(2)
	return tuning{
		db: db, read: grocksdb.NewDefaultReadOptions(), write: grocksdb.NewDefaultWriteOptions(), cache: cache,
	}
}

func (t tuning) destroy() {
	t.read.Destroy()
	t.write.Destroy()
	t.db.Destroy()
	t.cache.Destroy()
}
