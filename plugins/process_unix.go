//go:build unix

package plugins

import (
	"os"
	"syscall"
)

// killGroup also ends what the plugin started, such as the interpreter under a wrapper script.
// Its calls fail only for processes that are gone already.
func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL)
	_ = leader.Kill()
}
