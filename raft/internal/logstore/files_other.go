//go:build !windows

package logstore

import (
	walfs "github.com/hashicorp/raft-wal/fs"
	"github.com/hashicorp/raft-wal/metadb"
)

// The log's segments, and the file that lists them, are raft-wal's own.
type (
	systemFiles = walfs.FS
	systemList  = metadb.BoltMetaDB
)
