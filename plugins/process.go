package plugins

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// exitGrace is how long a process gets to exit by itself, and its output to drain.
const exitGrace = 2 * time.Second

// process is a plugin's program, as a go-plugin runner.Runner. go-plugin's own runner would share the
// host's standard input. This one gives the plugin a pipe instead: on every system, the pipe's closing
// tells the plugin that the host is gone.
type process struct {
	command *exec.Cmd
	log     *logRelay
	stdout  *os.File
	// exited is closed once the process has been reaped and its standard error logged.
	exited chan struct{}

	mu      sync.Mutex
	stdin   io.Closer
	running bool
}

func (p *process) Start(context.Context) error {
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childStdout.Close()
	stderr := p.log.writer()
	p.command.Stdout, p.command.Stderr = childStdout, stderr
	p.command.SysProcAttr = processAttributes()
	p.command.WaitDelay = exitGrace

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stdin, err = p.command.StdinPipe(); err != nil {
		return errors.Join(err, stdout.Close())
	}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.command.Start()
		started <- err
		if err == nil {
			p.reap(stderr)
		}
	}()
	if err := <-started; err != nil {
		return errors.Join(err, stdout.Close())
	}
	p.stdout, p.running = stdout, true
	return nil
}

func (p *process) reap(stderr *lineWriter) {
	_ = p.command.Wait() // exitReason reports the outcome.
	p.mu.Lock()
	killGroup(p.command.Process) // Its children would keep its files locked.
	p.running = false
	p.mu.Unlock()
	stderr.flush()
	p.log.endTrace()
	close(p.exited)
}

func (p *process) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running {
		killGroup(p.command.Process)
	}
}

// stop asks the process to exit, kills it if it does not, and waits for it.
func (p *process) stop() {
	p.mu.Lock()
	running := p.running
	p.mu.Unlock()
	if !running {
		return
	}
	p.stdin.Close()
	if !p.awaitExit() {
		p.kill()
		p.awaitExit()
	}
}

// awaitExit waits up to exitGrace, and reports whether the process has exited.
func (p *process) awaitExit() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(exitGrace):
		return false
	}
}

// exitReason describes how the process ended. The caller has seen exited closed.
func (p *process) exitReason() string {
	return p.command.ProcessState.String() + p.log.lastOutput()
}

// Wait is called once Stdout has been read to its end.
func (p *process) Wait(context.Context) error {
	<-p.exited
	return p.stdout.Close()
}

func (p *process) Kill(context.Context) error {
	p.kill()
	return nil
}

func (p *process) ID() string {
	if p.command.Process == nil {
		return ""
	}
	return strconv.Itoa(p.command.Process.Pid)
}

func (p *process) Name() string { return p.command.Path }

func (p *process) Diagnose(context.Context) string { return "" }

// Stdout logs what the plugin prints after the handshake line, which go-plugin would read and discard.
func (p *process) Stdout() io.ReadCloser {
	rest := p.log.writer()
	rest.skipLine = true
	return io.NopCloser(io.TeeReader(p.stdout, rest))
}

func (p *process) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

func (p *process) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (p *process) HostToPlugin(network, address string) (string, string, error) {
	return p.PluginToHost(network, address)
}
