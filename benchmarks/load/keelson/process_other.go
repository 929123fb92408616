//go:build !linux

package keelson

import "syscall"

func processAttributes() *syscall.SysProcAttr { return nil }
