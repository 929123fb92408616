// Package outfile writes the files that programs read their settings from. A link, pipe, device
// or mount point stays what it was, and whoever could read the file still can. Start with [Write].
package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Holds reports whether the path is a regular file with that content.
func Holds(path, content string) bool {
	// Reading a pipe would take what is meant for its reader, or wait for ever.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return false
	}
	present, err := os.ReadFile(path)
	return err == nil && string(present) == content
}

// Write replaces a file atomically, following symbolic links. A new file is readable only by its owner.
// If replacing it is impossible or would cut off its readers, as with a hard link or a mount point, Write
// overwrites it in place and returns the reason.
func Write(path, content string) (notAtomic string, err error) {
	if err := checkLinks(path); err != nil {
		return "", err
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		old = nil
	case err != nil:
		return "", err
	case old.IsDir():
		return "", fmt.Errorf("%s is a folder; name a file in it", path)
	case !old.Mode().IsRegular() || isOpenOutput(old):
		return "", writeToStream(path, content)
	case linkCount(old) > 1:
		return "it has other hard links", writeInPlace(path, content, old.Size())
	}
	target := followLinks(path)
	if _, err := os.Stat(filepath.Dir(target)); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the folder %s does not exist; create it first", filepath.Dir(target))
	}
	err = replace(target, content, old)
	if obstacle := whyNotReplaceable(err); old != nil && obstacle != "" {
		return obstacle, writeInPlace(path, content, old.Size())
	}
	return "", err
}

// isOpenOutput recognises /dev/stdout where that is redirected to a file.
func isOpenOutput(info fs.FileInfo) bool {
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := output.Stat(); err == nil && os.SameFile(open, info) {
			return true
		}
	}
	return false
}

// maxLinks is where systems give up on a chain of links.
const maxLinks = 40

// linkTarget returns where a link leads, which need not exist.
func linkTarget(path string) (target string, isLink bool) {
	target, err := os.Readlink(path)
	if err != nil || filepath.IsAbs(target) {
		return target, err == nil
	}
	// A relative target, which may start with .., is relative to the folder that the link is really in.
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, target), err == nil
}

func followLinks(path string) string {
	for range maxLinks {
		target, isLink := linkTarget(path)
		if !isLink {
			break
		}
		path = target
	}
	return path
}

// checkLinks prevents a symlink attack, in which an application plants a
// link so that root overwrites a file that the application itself could not write.
func checkLinks(path string) error {
	end, _ := os.Stat(path) // nil if there is no such file yet
	for range maxLinks {
		link, err := os.Lstat(path)
		target, isLink := linkTarget(path)
		if err != nil || !isLink {
			break
		}
		if !mayFollow(link, end) {
			return fmt.Errorf("%s is another user's link to a file that is not theirs; name that file itself", path)
		}
		path = target
	}
	return nil
}

func replace(path, content string, old fs.FileInfo) error {
	next, err := os.CreateTemp(filepath.Dir(path), ".keelson-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.WriteString(content)
	if err == nil && old != nil {
		err = copyPermissions(next, path, old)
	}
	if err = errors.Join(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	return atomic.ReplaceFile(next.Name(), path)
}

// writeInPlace overwrites a file. If the new text is longer, it writes
// the extra bytes first, so that a full disk leaves the old text intact.
func writeInPlace(path, content string, oldSize int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("%w; make the file or its folder writable, "+
			"and in a container mount the folder, not the file alone", err)
	}
	if int64(len(content)) > oldSize {
		if _, err := file.WriteAt([]byte(content[oldSize:]), oldSize); err != nil {
			return errors.Join(err, file.Truncate(oldSize), file.Close())
		}
	}
	_, err = file.WriteAt([]byte(content), 0)
	return errors.Join(err, file.Truncate(int64(len(content))), file.Sync(), file.Close())
}

// writeToStream is for a pipe or a device.
func writeToStream(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
