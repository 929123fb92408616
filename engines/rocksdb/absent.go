//go:build !rocksdb

package rocksdb

import "github.com/keelson-config/keelson/core"

func init() {
	core.RegisterAbsent(name, "This binary was built without RocksDB. Install a C compiler and RocksDB's headers "+
		"(Debian and Ubuntu: apt-get install build-essential librocksdb-dev), "+
		"then run `make build` in Keelson's source folder. "+
		"That builds bin/keelson-engine-rocksdb; keep it beside keelson, or in the plugin folder")
}
