package clientcmd

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/keelson-config/keelson/cmd/internal/child"
	"github.com/keelson-config/keelson/sdk"
)

// started is one start of the command.
type started struct {
	*child.Process
	// values are those that it started on, and latest the last that gave the same environment.
	values, latest *sdk.Values
	environment    []string
	began          time.Time
	// heard is the last signal that was forwarded to it.
	heard os.Signal
}

func (r *runner) start(values *sdk.Values) (*started, error) {
	command := exec.Command(r.arguments[0], r.arguments[1:]...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = r.environmentOf(values), os.Stdin, os.Stdout, os.Stderr
	process, err := child.Start(command)
	if err != nil {
		return nil, r.cannotStart(err)
	}
	return &started{Process: process, values: values, latest: values, environment: command.Env, began: time.Now()}, nil
}

// cannotStart reports a command that did not start, with the exit status that a shell would give.
func (r *runner) cannotStart(err error) error {
	failure := &Exit{126, fmt.Errorf("cannot run %s: %w", r.arguments[0], err)}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		failure.Status = 127
	}
	return failure
}

// supervisor keeps the command running on the current variables.
type supervisor struct {
	*runner
	running *started
	// due fires when it is this client's turn to restart, and overdue when the command has had its grace.
	due, overdue         <-chan time.Time
	deadline             time.Time
	restarting, quitting bool
}

// supervise returns when the command ends, unless it was stopped for a restart, or its failure has ended a rollout.
func (r *runner) supervise(changed <-chan struct{}) (err error) {
	signals := make(chan os.Signal, len(child.Forwarded))
	signal.Notify(signals, child.Forwarded...)
	defer signal.Stop(signals)
	if err := r.ctx.Err(); err != nil {
		return err
	}
	s, first := supervisor{runner: r}, r.config.Values()
	if s.running, err = r.start(first); err != nil {
		return err
	}
	r.Confirm(first, nil)
	for {
		select {
		case received := <-signals:
			s.quitting = s.quitting || received == os.Interrupt ||
				received == syscall.SIGTERM || received == syscall.SIGQUIT
			s.running.heard = received
			s.running.Signal(received)
		case <-changed:
			if s.needsRestart() && s.due == nil {
				s.scheduleRestart()
			}
		case <-s.due:
			s.due = nil
			if s.needsRestart() {
				r.say("keelson: the variables have changed; restarting %s", r.arguments[0])
				s.stopForRestart()
			}
		case <-s.overdue:
			r.say("keelson: %s has not stopped in %s; killing it", r.arguments[0], r.grace)
			s.running.Signal(os.Kill)
		case <-s.running.Ended:
			if again, err := s.startAgain(); !again {
				return err
			}
		}
	}
}

// needsRestart confirms values that change no variable.
func (s *supervisor) needsRestart() bool {
	if s.restarting || s.quitting {
		return false
	}
	values := s.config.Values()
	if !slices.Equal(s.environmentOf(values), s.running.environment) {
		return true
	}
	s.running.latest = values
	s.Confirm(values, nil)
	return false
}

func (s *supervisor) scheduleRestart() {
	var wait time.Duration
	if s.spread > 0 {
		wait = rand.N(s.spread)
		s.say("keelson: the variables have changed; %s restarts in %v", s.arguments[0], wait.Round(time.Millisecond))
	}
	s.due = time.After(wait)
}

func (s *supervisor) stopForRestart() {
	s.restarting, s.deadline, s.overdue = true, time.Now().Add(s.grace), time.After(s.grace)
	s.running.Signal(syscall.SIGTERM)
}

// startAgain is for a command that has ended. If it is not to run again, the error is keelson's own result.
func (s *supervisor) startAgain() (again bool, err error) {
	ended := s.running
	if !s.restarting && !s.quitting && s.reportEnd(ended) {
		s.say("keelson: the rollout has ended; starting %s with the stable values", s.arguments[0])
		s.stopForRestart() // for any children that it left
	}
	if s.restarting && !s.quitting {
		// A child of the command may hold the port that the next start needs.
		ended.AwaitGroup(s.deadline)
	}
	if !s.restarting || s.quitting || s.ctx.Err() != nil {
		return false, s.exitOf(ended)
	}
	s.restarting, s.due, s.overdue = false, nil, nil
	next := s.config.Values()
	if s.running, err = s.start(next); err == nil {
		s.Confirm(next, nil)
		return true, nil
	}
	s.say("keelson: %v; starting it with the earlier variables", err)
	s.reject(s.config, next, err)
	s.running, err = s.start(ended.values)
	return err == nil, err
}

func (s *supervisor) exitOf(ended *started) error {
	switch {
	case ended.Err() == nil:
		return nil
	case ended.Status.Signaled() && !s.quitting:
		return &Exit{ended.ExitCode(), fmt.Errorf("%s was ended by the %w", s.arguments[0], ended.Err())}
	}
	return &Exit{Status: ended.ExitCode()}
}
