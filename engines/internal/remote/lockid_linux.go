package remote

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// lockIDOf identifies a lock file by the kernel's boot id, its device and its inode. No copy of the
// file has the same id, on any host.
func lockIDOf(path string) (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	var file syscall.Stat_t
	err = syscall.Stat(path, &file)
	return fmt.Sprintf("%s/%d/%d", strings.TrimSpace(string(boot)), file.Dev, file.Ino), err
}
