package child

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

const shell, shellFlag = "cmd", "/C"

// Forwarded are the signals that a supervisor passes on.
var Forwarded = []os.Signal{os.Interrupt, syscall.SIGTERM}

type handle = *os.Process

// Reap does nothing, since Windows has no zombies.
func Reap() {}

// Start starts a command.
func Start(command *exec.Cmd) (*Process, error) {
	if err := command.Start(); err != nil {
		return nil, err
	}
	process := &Process{Ended: make(chan struct{}), handle: command.Process}
	go func() {
		defer close(process.Ended)
		_ = command.Wait() // ProcessState has the exit status
		process.Status = command.ProcessState.Sys().(syscall.WaitStatus)
	}()
	return process, nil
}

// Signal can only end a process. Ctrl-C reaches it from the console.
func (p *Process) Signal(signal os.Signal) {
	if signal != os.Interrupt {
		_ = p.handle.Kill() // it may have exited
	}
}

// AwaitGroup does nothing, since the command has no group.
func (*Process) AwaitGroup(time.Time) {}
