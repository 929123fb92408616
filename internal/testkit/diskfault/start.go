//go:build linux && (amd64 || arm64)

package diskfault

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Handler decides a call: it returns 0 to let it run, or the error that it fails with. It may block for any time.
// Calls of different threads are handled at the same time.
type Handler func(Call) syscall.Errno

// Start starts cmd in place of cmd.Start, and passes its calls of the kinds in ops to handle until it has exited.
func Start(cmd *exec.Cmd, ops Op, handle Handler) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "parent"), os.NewFile(uintptr(pair[1]), "child")
	defer ours.Close()

	program, env, files := cmd.Path, cmd.Env, cmd.ExtraFiles
	cmd.Path = self
	cmd.Env = append(cmd.Environ(), launchVariable+"="+fmt.Sprintf(launchFormat, 3+len(files), ops, program))
	cmd.ExtraFiles = append(slices.Clip(files), theirs)
	err = cmd.Start()
	cmd.Path, cmd.Env, cmd.ExtraFiles = program, env, files
	_ = theirs.Close()
	if err != nil {
		return err
	}
	if err := attach(ours, handle); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return fmt.Errorf("diskfault: start %s: %w", program, err)
	}
	return nil
}

// attach receives the child's listener, serves it, and waits until the child has become the program.
func attach(socket *os.File, handle Handler) error {
	text, control := make([]byte, 1024), make([]byte, unix.CmsgSpace(4))
	var textLen, controlLen int
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		textLen, controlLen, _, _, err = unix.Recvmsg(int(socket.Fd()), text, control, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return err
	}
	if controlLen == 0 {
		return fmt.Errorf("the child sent no listener: %s", text[:textLen])
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLen])
	if err != nil {
		return err
	}
	listeners, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return err
	}
	go serve(listeners[0], handle)

	failure, err := io.ReadAll(socket) // A successful exec closes the socket without a word.
	if len(failure) > 0 {
		return errors.New(string(failure))
	}
	return err
}

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id     uint64
	thread uint32
	_      uint32 // flags
	number uint32
	_      uint32 // architecture
	_      uint64 // instruction pointer
	args   [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64 // return value
	errno int32 // negated
	flags uint32
}

// serve answers trapped calls until the last process with the filter has gone.
func serve(listener int, handle Handler) {
	var answering sync.WaitGroup
	for {
		poll := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(poll, -1); errors.Is(err, unix.EINTR) {
			continue
		}
		if poll[0].Revents == unix.POLLERR {
			continue // The kernel's way to say that a signal interrupted its look at the queue.
		}
		if poll[0].Revents&unix.POLLIN == 0 {
			break
		}
		// This fails if a signal has interrupted the call meanwhile. The call is then restarted, and arrives again.
		var n notification
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) == 0 {
			answering.Go(func() { answer(listener, &n, handle) })
		}
	}
	answering.Wait()
	_ = unix.Close(listener)
}

func answer(listener int, n *notification, handle Handler) {
	reply := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if call, ok := describe(n); ok {
		if errno := handle(call); errno != 0 {
			reply = response{id: n.id, errno: -int32(errno)}
		}
	}
	// Any other failure means that the caller was killed while it waited.
	for ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) == unix.EINTR {
		continue
	}
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) syscall.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
	return errno
}
