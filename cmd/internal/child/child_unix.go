//go:build unix

package child

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"
)

const shell, shellFlag = "/bin/sh", "-c"

// Forwarded are the signals that a supervisor passes on.
var Forwarded = []os.Signal{
	syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP,
	syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH,
}

// handle is the id of the process, and so of its group.
type handle = int

var (
	mu      sync.Mutex
	running = map[int]*Process{}
)

// Reap collects every child of this process that ends, from now on. As a container's first process, keelson
// inherits all orphans, which would otherwise stay as zombies. Nothing else in the process may then wait for a child.
var Reap = sync.OnceFunc(func() {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	go func() {
		for {
			for reapOne() {
			}
			<-ended
		}
	}()
})

// reapOne reports whether there may be more to reap.
func reapOne() bool {
	mu.Lock()
	defer mu.Unlock()
	var status syscall.WaitStatus
	pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
	if process := running[pid]; process != nil {
		delete(running, pid)
		process.Status = status
		close(process.Ended)
	}
	return pid > 0 || errors.Is(err, syscall.EINTR)
}

// Start starts a command, whose input and outputs must be files or nil. The command gets its own process group,
// so that Signal reaches its children too, and so that it gets Ctrl-C only once, forwarded by this process.
func Start(command *exec.Cmd) (*Process, error) {
	Reap()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Reading the terminal from another group would suspend it.
	if input, isFile := command.Stdin.(*os.File); isFile && term.IsTerminal(int(input.Fd())) {
		command.Stdin = nil
	}
	// The lock keeps a command that ends at once from being taken for an orphan.
	mu.Lock()
	defer mu.Unlock()
	if err := command.Start(); err != nil {
		return nil, err
	}
	process := &Process{Ended: make(chan struct{}), handle: command.Process.Pid}
	running[process.handle] = process
	return process, command.Process.Release()
}

// Signal goes to the command's whole group.
func (p *Process) Signal(signal os.Signal) {
	_ = syscall.Kill(-p.handle, signal.(syscall.Signal)) // it may have exited
}

// AwaitGroup lets the command's children finish, and kills them at the deadline.
func (p *Process) AwaitGroup(deadline time.Time) {
	// A zombie that nobody reaps stays in the group even when killed, so the wait needs a limit.
	giveUp := deadline.Add(time.Second)
	for syscall.Kill(-p.handle, 0) == nil && time.Now().Before(giveUp) {
		if time.Now().After(deadline) {
			p.Signal(os.Kill)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
