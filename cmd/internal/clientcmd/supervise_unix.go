//go:build unix

package clientcmd

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/term"
)

const shell, shellFlag = "/bin/sh", "-c"

var forwardedSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH}

// become replaces this process, so the command has its id, its terminal, its signals and its status.
func (r *runner) become() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	path, err := exec.LookPath(r.arguments[0])
	if err == nil {
		err = syscall.Exec(path, r.arguments, r.environmentOf(r.config.Values()))
	}
	return r.cannotStart(err)
}

// isolate gives the command a process group, so that a restart stops its children too, and Ctrl-C comes to it once.
func (c *child) isolate() {
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Reading the terminal from another group would suspend it.
	if term.IsTerminal(int(os.Stdin.Fd())) {
		c.Stdin = nil
	}
}

func (c *child) send(signal os.Signal) {
	_ = syscall.Kill(-c.Process.Pid, signal.(syscall.Signal)) // it may have exited
}

// awaitGroup lets the command's children finish, since one may hold the port that the next start needs.
func (c *child) awaitGroup(deadline time.Time) {
	// One that nobody reaps never leaves the group, even when killed.
	for giveUp := deadline.Add(time.Second); syscall.Kill(-c.Process.Pid, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.send(os.Kill)
		}
		_, _ = syscall.Wait4(-c.Process.Pid, nil, syscall.WNOHANG, nil) // as a container's first process, this one inherits them
		if time.Now().After(giveUp) {
			return
		}
	}
}
