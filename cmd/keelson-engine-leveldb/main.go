// Command keelson-engine-leveldb is the leveldb engine as a plugin.
package main

import (
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/plugins"
)

func main() { plugins.Serve(leveldb.Provider) }
