//go:build !linux

package nodes

import "syscall"

func processAttributes() *syscall.SysProcAttr { return nil }

// FileLimit is taken to be that of macOS.
func FileLimit() int { return 10_240 }
