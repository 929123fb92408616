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

	"github.com/keelson-config/keelson/sdk"
)

// child is one start of the command.
type child struct {
	*exec.Cmd
	values *sdk.Values
	began  time.Time
	ended  chan struct{}
	// heard is the last signal that was forwarded to it.
	heard os.Signal
}

func (r *runner) start(values *sdk.Values) (*child, error) {
	c := &child{Cmd: exec.Command(r.arguments[0], r.arguments[1:]...), values: values, began: time.Now(), ended: make(chan struct{})}
	c.Env, c.Stdin, c.Stdout, c.Stderr = r.environmentOf(values), os.Stdin, os.Stdout, os.Stderr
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

// supervise returns when the command ends, unless it was stopped for a restart, or its failure has ended a rollout.
func (r *runner) supervise(changed <-chan struct{}) error {
	signals := make(chan os.Signal, len(forwardedSignals))
	signal.Notify(signals, forwardedSignals...)
	defer signal.Stop(signals)
	if err := r.ctx.Err(); err != nil {
		return err
	}
	running, err := r.start(r.config.Values())
	var restarting, quitting bool
	var deadline time.Time
	var overdue <-chan time.Time
	for err == nil {
		select {
		case received := <-signals:
			quitting = quitting || received == os.Interrupt || received == syscall.SIGTERM || received == syscall.SIGQUIT
			running.heard = received
			running.send(received)
		case <-changed:
			if !restarting && !quitting && !slices.Equal(r.environmentOf(r.config.Values()), running.Env) {
				r.say("keelson: the variables have changed; restarting %s", r.arguments[0])
				restarting, deadline, overdue = true, time.Now().Add(r.grace), time.After(r.grace)
				running.send(syscall.SIGTERM)
			}
		case <-overdue:
			r.say("keelson: %s has not stopped in %s; killing it", r.arguments[0], r.grace)
			running.send(os.Kill)
		case <-running.ended:
			if !restarting && !quitting && r.failedProbation(running) && r.reject(running.values, running.ProcessState.String()) {
				r.say("keelson: the rollout has ended; starting %s with the stable values", r.arguments[0])
				restarting, deadline = true, time.Now().Add(r.grace)
				running.send(syscall.SIGTERM) // for any children that it left
			}
			if !restarting || quitting {
				return running.result()
			}
			if running.awaitGroup(deadline); r.ctx.Err() != nil {
				return running.result()
			}
			previous, next := running.values, r.config.Values()
			restarting, overdue = false, nil
			if running, err = r.start(next); err != nil {
				r.say("keelson: %v; starting it with the earlier variables", err)
				if len(next.Candidates()) > 0 {
					r.reject(next, err.Error())
				}
				running, err = r.start(previous)
			}
		}
	}
	return err
}
