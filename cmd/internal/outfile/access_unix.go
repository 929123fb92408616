//go:build unix

package outfile

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func linkCount(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }

// mayFollow trusts a link that belongs to root, to this user, or to the owner of the file that it leads to.
func mayFollow(link, end fs.FileInfo) bool {
	owner := ownerOf(link)
	return owner == 0 || owner == os.Geteuid() || end != nil && owner == ownerOf(end)
}

// whyNotReplaceable explains a failure to replace a file, if writing in place may still work.
// For any other error it returns "".
func whyNotReplaceable(err error) string {
	switch {
	case errors.Is(err, syscall.EBUSY), errors.Is(err, syscall.EXDEV), errors.Is(err, syscall.EROFS):
		return "it is a mount point; mount its folder instead"
	case errors.Is(err, fs.ErrPermission):
		return "this user cannot write its folder, or give a new file its owner and group"
	}
	return ""
}

// copyPermissions gives next the owner, group, mode and extended attributes of the file at path.
// The attributes hold its ACL and its SELinux label.
func copyPermissions(next *os.File, path string, old fs.FileInfo) error {
	if err := next.Chown(ownerOf(old), int(old.Sys().(*syscall.Stat_t).Gid)); err != nil {
		return err
	}
	// The folder's default ACL may have given the new file readers that the old one does not have.
	_ = unix.Fremovexattr(int(next.Fd()), "system.posix_acl_access") // there is usually none
	const largest = 64 << 10
	names, value := make([]byte, largest), make([]byte, largest)
	// A file system without attributes fails here, and has none to copy.
	if size, err := unix.Listxattr(path, names); err == nil {
		for name := range strings.FieldsFuncSeq(string(names[:size]), func(r rune) bool { return r == 0 }) {
			size, err := unix.Getxattr(path, name, value)
			if err == nil {
				err = unix.Fsetxattr(int(next.Fd()), name, value[:size], 0)
			}
			// A mount that has one SELinux label for all its files refuses to set another, which does no harm.
			if err != nil && !errors.Is(err, syscall.ENOTSUP) {
				return err
			}
		}
	}
	return next.Chmod(old.Mode())
}
