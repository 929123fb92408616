// Package folder holds what file-based engines do alike with their folder.
package folder

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/keelson-config/keelson/core"
)

// Empty removes all that is in dir, and leaves dir itself: it may be a mount point.
func Empty(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}

// InUse is the error for a folder whose lock someone else holds.
func InUse(dir string) error {
	return core.Errorf(core.ErrUnavailable,
		"the folder %s is in use by another process; stop that process, or give this one a folder of its own", dir)
}

// Damaged is the error for files that a store cannot read back.
func Damaged(dir string, cause error) error {
	return core.Errorf(core.ErrCorrupt, "the engine's files in %s are damaged: %v", dir, cause)
}
