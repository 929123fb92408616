package nodes

import "syscall"

// In a group of its own, a node gets one signal to stop rather than ours and the terminal's,
// of which the second would cut its clean-up short. It also stops if this program is killed.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
