package plugins

import "syscall"

// A process group of its own keeps the terminal's Ctrl-C from the plugin.
// The parent-death signal ends even one that is stopped or ignores its input.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
