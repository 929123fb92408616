//go:build unix && !linux

package plugins

import "syscall"

// A process group of its own keeps the terminal's Ctrl-C from the plugin.
func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
