package logstore

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// draftSuffix marks a file or folder that is still being written.
const draftSuffix = ".tmp"

// resync writes a range of a file over itself, and syncs the file. After a failed sync, even one of an earlier process,
// Linux keeps the pages in its cache but takes them for written, so a plain sync would succeed without storing them.
func resync(file *os.File, start, end int64) error {
	data := make([]byte, end-start)
	if _, err := file.ReadAt(data, start); err != nil {
		return err
	}
	if _, err := file.WriteAt(data, start); err != nil {
		return err
	}
	return file.Sync()
}

// resyncPath is resync for a file that is not open.
func resyncPath(path string, start, end int64) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(resync(file, start, end), file.Close())
}

// syncDir makes the names in a folder durable. Windows refuses that, and NTFS has no need of it.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// syncParents makes the path to a folder durable, since any part of it may be new.
// It skips folders that this process cannot have changed: those that it may not read, or that cannot be synced.
func syncParents(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		err := syncDir(path)
		foreign := errors.Is(err, os.ErrPermission) || errors.Is(err, errors.ErrUnsupported) ||
			errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EROFS)
		if err != nil && !foreign {
			return err
		}
	}
	return nil
}
