// Package child starts and signals the commands that keelson runs for its user. Start with [Start].
package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Process is one start of a command. Where the system has process groups, it has one of its own.
type Process struct {
	// Ended is closed when the command has ended, and Status can be read.
	Ended  chan struct{}
	Status syscall.WaitStatus
	handle handle
}

// ExitCode is the status that a shell would give.
func (p *Process) ExitCode() int {
	if p.Status.Signaled() {
		return 128 + int(p.Status.Signal())
	}
	return p.Status.ExitStatus()
}

// Err says how a command that has ended failed, if it did.
func (p *Process) Err() error {
	switch {
	case p.Status.Signaled():
		return fmt.Errorf("signal: %v", p.Status.Signal())
	case p.Status.ExitStatus() != 0:
		return fmt.Errorf("exit status %d", p.Status.ExitStatus())
	}
	return nil
}

// ErrTimeout means that a command was killed for taking too long.
var ErrTimeout = errors.New("it was killed")

// RunShell runs a line in the shell, with this process's output and no input.
// If that takes longer than the limit, or ctx ends, it is killed with all that it started.
func RunShell(ctx context.Context, line string, environment []string, limit time.Duration) error {
	command := exec.Command(shell, shellFlag, line)
	command.Env, command.Stdout, command.Stderr = environment, os.Stdout, os.Stderr
	process, err := Start(command)
	if err != nil {
		return err
	}
	select {
	case <-process.Ended:
		return process.Err()
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(limit):
		err = fmt.Errorf("it timed out after %v, so %w", limit, ErrTimeout)
	}
	process.Signal(os.Kill)
	return err
}
