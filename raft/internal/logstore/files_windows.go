package logstore

import (
	"os"
	"path/filepath"

	walfs "github.com/hashicorp/raft-wal/fs"
	waltypes "github.com/hashicorp/raft-wal/types"
)

// raft-wal syncs its folder after it creates or removes a file, which Windows refuses.
// NTFS has no need of it: syncing a file also commits the journal that holds its name.

type systemFiles struct{ walfs.FS }

// Create opens the file anew, because the one that raft-wal returns syncs the folder with it.
func (s *systemFiles) Create(dir, name string, size uint64) (waltypes.WritableFile, error) {
	file, err := s.FS.Create(dir, name, size)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	return s.OpenWriter(dir, name)
}

func (*systemFiles) Delete(dir, name string) error { return os.Remove(filepath.Join(dir, name)) }
