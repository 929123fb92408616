//go:build !linux

package nodes

import "syscall"

func processAttributes() *syscall.SysProcAttr { return nil }
