package remote

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// placeOf names a file within the kernel that keeps its lock. No copy of the file has that name, on any host.
func placeOf(path string) (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	var file syscall.Stat_t
	err = syscall.Stat(path, &file)
	return fmt.Sprintf("%s/%d/%d", strings.TrimSpace(string(boot)), file.Dev, file.Ino), err
}
