package outfile

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

func linkCount(fs.FileInfo) int { return 1 }

func mayFollow(_, _ fs.FileInfo) bool { return true }

// whyNotReplaceable explains a failure to replace a file, if writing in place may still work.
// For any other error it returns "".
func whyNotReplaceable(err error) string {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return "this user cannot write its folder, or a program holds it open"
	}
	return ""
}

// copyPermissions gives next the access control list of the file at path.
func copyPermissions(next *os.File, path string, _ fs.FileInfo) error {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || descriptor == nil {
		return nil // this file system has no such lists
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return nil // nor has this file
	}
	which := windows.SECURITY_INFORMATION(windows.DACL_SECURITY_INFORMATION)
	if control, _, _ := descriptor.Control(); control&windows.SE_DACL_PROTECTED != 0 {
		which |= windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(next.Name(), windows.SE_FILE_OBJECT, which, nil, nil, list, nil)
}
