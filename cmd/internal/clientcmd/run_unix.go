//go:build unix

package clientcmd

import (
	"os/exec"
	"syscall"
)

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
