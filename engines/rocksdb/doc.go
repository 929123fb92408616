// Package rocksdb is the RocksDB engine: one database, with a column family for
// each bucket. Creating a family takes longer the more there are, so past a
// limit further namespaces share RocksDB's default family.
//
// It needs cgo, RocksDB's headers and the build tag rocksdb. With the tag,
// importing the package registers Provider. Without it, the import registers
// only the advice that core.Lookup gives to someone who asks for this engine.
package rocksdb

const name = "rocksdb"
