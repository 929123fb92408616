package nodes

import (
	"math"
	"syscall"
)

// In a group of its own, a node gets one signal to stop rather than ours and the terminal's,
// of which the second would cut its clean-up short. It also stops if this program is killed.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// FileLimit is how many files this program may open. A node written in Go has the same limit.
func FileLimit() int {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // It fails only for an unknown resource.
	return int(min(limit.Cur, math.MaxInt32))
}
