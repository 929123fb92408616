//go:build rocksdb

// Command keelson-engine-rocksdb is the rocksdb engine as a plugin.
package main

import (
	"github.com/keelson-config/keelson/engines/rocksdb"
	"github.com/keelson-config/keelson/plugins"
)

func main() { plugins.Serve(rocksdb.Provider) }
