package plugins

import (
	"os"
	"syscall"
)

// A process group of its own keeps the console's Ctrl-C from the plugin.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killGroup ends the plugin alone. Its children see their standard input end.
func killGroup(leader *os.Process) { _ = leader.Kill() }
