package cmd

// The engines that are linked in. RocksDB needs the build tag rocksdb, and without it says so.
import (
	_ "github.com/keelson-config/keelson/engines/leveldb"
	_ "github.com/keelson-config/keelson/engines/ristretto"
	_ "github.com/keelson-config/keelson/engines/rocksdb"
)
