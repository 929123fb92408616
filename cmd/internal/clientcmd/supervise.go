package clientcmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// child is one start of the command.
type child struct {
	*exec.Cmd
	ended chan struct{}
}

func (r *runner) start(environment []string) (*child, error) {
	c := &child{exec.Command(r.arguments[0], r.arguments[1:]...), make(chan struct{})}
	c.Env, c.Stdin, c.Stdout, c.Stderr = environment, os.Stdin, os.Stdout, os.Stderr
	c.isolate()
	if err := c.Start(); err != nil {
		return nil, r.cannotStart(err)
	}
	go func() {
		defer close(c.ended)
		_ = c.Wait() // ProcessState has the verdict
	}()
	return c, nil
}

// cannotStart has the statuses that a shell gives.
func (r *runner) cannotStart(err error) error {
	failure := &Exit{126, fmt.Errorf("cannot run %s: %w", r.arguments[0], err)}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		failure.Status = 127
	}
	return failure
}

func (c *child) result() error {
	status := c.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case status.Signaled():
		return &Exit{Status: 128 + int(status.Signal())}
	case status.ExitStatus() != 0:
		return &Exit{Status: status.ExitStatus()}
	}
	return nil
}

// supervise returns when the command ends, unless it was stopped for a restart.
func (r *runner) supervise(current func() []string, changed <-chan struct{}) error {
	signals := make(chan os.Signal, len(forwardedSignals))
	signal.Notify(signals, forwardedSignals...)
	defer signal.Stop(signals)
	if err := r.ctx.Err(); err != nil {
		return err
	}
	running, err := r.start(current())
	var restarting, quitting bool
	var deadline time.Time
	var overdue <-chan time.Time
	for err == nil {
		select {
		case received := <-signals:
			quitting = quitting || received == os.Interrupt || received == syscall.SIGTERM || received == syscall.SIGQUIT
			running.send(received)
		case <-changed:
			if !restarting && !quitting && !slices.Equal(current(), running.Env) {
				r.say("keelson: the variables have changed; restarting %s", r.arguments[0])
				restarting, deadline, overdue = true, time.Now().Add(r.grace), time.After(r.grace)
				running.send(syscall.SIGTERM)
			}
		case <-overdue:
			r.say("keelson: %s has not stopped in %s; killing it", r.arguments[0], r.grace)
			running.send(os.Kill)
		case <-running.ended:
			if !restarting || quitting {
				return running.result()
			}
			if running.awaitGroup(deadline); r.ctx.Err() != nil {
				return running.result()
			}
			previous := running.Env
			restarting, overdue = false, nil
			if running, err = r.start(current()); err != nil {
				r.say("keelson: %v; starting it with the earlier variables", err)
				running, err = r.start(previous)
			}
		}
	}
	return err
}
