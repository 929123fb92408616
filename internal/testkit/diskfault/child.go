//go:build linux && (amd64 || arm64)

package diskfault

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// launchVariable tells a copy of the running binary to become the program. Its value has the form launchFormat, and
// holds the descriptor of a socket to the parent, the calls to trap, and the program's path.
const (
	launchVariable = "KEELSON_DISKFAULT_LAUNCH"
	launchFormat   = "%d %d %q"
)

func init() {
	value, ok := os.LookupEnv(launchVariable)
	if !ok {
		return
	}
	var socket int
	var ops Op
	var program string
	if _, err := fmt.Sscanf(value, launchFormat, &socket, &ops, &program); err != nil {
		panic(fmt.Sprintf("diskfault: %s: %v", launchVariable, err))
	}
	err := launch(socket, ops, program)
	_, _ = unix.Write(socket, []byte(err.Error()))
	os.Exit(1)
}

// launch installs the filter, sends its listener to the parent, and executes the program. It returns only on failure.
func launch(socket int, ops Op, program string) error {
	runtime.LockOSThread() // The filter is this thread's alone, and exec ends all the others.
	unix.CloseOnExec(socket)
	if err := os.Unsetenv(launchVariable); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	code := filter(ops)
	compiled := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	listener, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&compiled)))
	if errno != 0 {
		return fmt.Errorf("install a seccomp filter, which needs Linux 5.19 and no other listener: %w", errno)
	}
	if err := unix.Sendmsg(socket, []byte{0}, unix.UnixRights(int(listener)), nil, 0); err != nil {
		_ = unix.Close(int(listener)) // Otherwise the write that reports this would wait for an answer.
		return fmt.Errorf("send the listener: %w", err)
	}
	return syscall.Exec(program, os.Args, os.Environ())
}

// filter returns a BPF program that hands the chosen calls to the listener and allows all others.
func filter(ops Op) []unix.SockFilter {
	// Offsets in the kernel's struct seccomp_data. Both architectures put an argument's low half first.
	const numberOffset, archOffset, argsOffset = 0, 4, 16
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipUnless := func(test uint16, value uint32, skip uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: skip}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	trap := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}

	calls := []unix.SockFilter{load(numberOffset)}
	for number, sig := range signatures {
		if sig.op&ops == 0 {
			continue
		}
		verdict := []unix.SockFilter{trap}
		if sig.flagsArg != 0 {
			verdict = []unix.SockFilter{
				load(argsOffset + 8*sig.flagsArg), skipUnless(unix.BPF_JSET, unix.O_CREAT, 1), trap, allow,
			}
		}
		calls = append(calls, skipUnless(unix.BPF_JEQ, number, uint8(len(verdict))))
		calls = append(calls, verdict...)
	}
	code := []unix.SockFilter{load(archOffset), skipUnless(unix.BPF_JEQ, auditArch, uint8(len(calls)))}
	return append(append(code, calls...), allow)
}
