package clientcmd

import (
	"os"
	"syscall"
	"time"
)

const shell, shellFlag = "cmd", "/C"

var forwardedSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// become stays beside the command, because Windows cannot replace a process.
func (r *runner) become() error {
	return r.supervise(nil)
}

func (*child) isolate() {}

// send can only end a process. Ctrl-C reaches it from the console.
func (c *child) send(signal os.Signal) {
	if signal != os.Interrupt {
		_ = c.Process.Kill() // it may have exited
	}
}

func (*child) awaitGroup(time.Time) {}
