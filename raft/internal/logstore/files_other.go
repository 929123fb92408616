//go:build !windows

package logstore

import walfs "github.com/hashicorp/raft-wal/fs"

// systemFiles are raft-wal's own.
type systemFiles = walfs.FS
