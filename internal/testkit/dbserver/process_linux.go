package dbserver

import "syscall"

// The server ends with its starter, even one that is killed, and does not hear the terminal's Ctrl-C.
func processAttributes(account *syscall.Credential) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: account, Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
