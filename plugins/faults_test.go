//go:build linux

package plugins_test

import (
	"bufio"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins"
)

// openImpatiently starts the puppet at leisure, and then lets its calls time out soon.
func openImpatiently(t *testing.T) core.Engine {
	engine := mustOpen(t, puppetHost(t), core.EngineConfig{})
	plugins.SetTimeout(engine, 200*time.Millisecond)
	return engine
}

func TestCrashFailsEveryCall(t *testing.T) {
	t.Parallel()
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			engine := mustOpen(t, puppetHost(t), core.EngineConfig{Logger: slog.New(slog.DiscardHandler)})
			expectError(t, call(t, engine, "panic out of luck"), lostCode(name), "plugin puppet")
			for _, later := range calls {
				expectError(t, later(t, engine, "b"), core.ErrUnavailable)
			}
			expectError(t, engine.Sync(t.Context()), core.ErrUnavailable)
			expectError(t, engine.Close(), core.ErrUnavailable, "exit status 2", "panic: out of luck")
		})
	}
}

func TestPanicAtOpenIsACrashAndIsLoggedWithItsStack(t *testing.T) {
	t.Parallel()
	var logged sharedBuffer
	config := core.EngineConfig{Options: map[string]string{"open": "panic bad page"}, Logger: slog.New(slog.NewTextHandler(&logged, nil))}
	_, err := providerOf(t, puppetHost(t)).Open(t.Context(), config)
	expectError(t, err, core.ErrCrashed, "panic: bad page")
	if !strings.Contains(logged.String(), `msg="panic: bad page" plugin=puppet stack=`) {
		t.Errorf("got:\n%s", &logged)
	}
}

func TestTimeoutIsAdvisedByItsName(t *testing.T) {
	host := puppetHost(t)
	host.TimeoutSetting = "--patience"
	engine := mustOpen(t, host, core.EngineConfig{})
	plugins.SetTimeout(engine, time.Millisecond)
	expectError(t, calls["Get"](t, engine, "hang"), core.ErrUnavailable, "raise --patience")
}

func TestHungCallTimesOut(t *testing.T) {
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			engine := openImpatiently(t)
			expectError(t, call(t, engine, "hang"), lostCode(name), "did not answer", "keelson.plugins.timeout")
			expectGone(t, pidOf(engine))
		})
	}
}

func stop(t *testing.T, pid int) {
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	eventually(t, "the plugin's stop", func() bool { return everyThreadIsIn(pid, 'T') })
}

func TestStoppedPluginTimesOut(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			engine := openImpatiently(t)
			stop(t, pidOf(engine))
			expectError(t, call(t, engine, "b"), lostCode(name), "did not answer")
		})
	}
	t.Run("Close", func(t *testing.T) {
		engine := openImpatiently(t)
		stop(t, pidOf(engine))
		expectError(t, engine.Close(), core.ErrUnavailable, "did not answer Close")
		expectGone(t, pidOf(engine))
	})
}

func TestSilentProgramTimesOut(t *testing.T) {
	host := hostOf(t, "read line")
	host.Timeout = 50 * time.Millisecond
	_, err := providerOf(t, host).Open(t.Context(), core.EngineConfig{})
	expectError(t, err, core.ErrUnavailable, "did not start", "timeout")
}

func TestOpenEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := providerOf(t, puppetHost(t)).Open(ctx, core.EngineConfig{Options: map[string]string{"open": "hang"}})
	expectError(t, err, context.DeadlineExceeded)
}

func TestCancelledReadLeavesThePluginRunning(t *testing.T) {
	t.Parallel()
	engine := mustOpen(t, puppetHost(t), core.EngineConfig{})
	ctx, cancel := context.WithCancel(t.Context())
	iterator, err := engine.Scan(ctx, "later hang", nil, nil)
	must(t, err)
	defer iterator.Close()
	cancel()
	for iterator.Next() {
	}
	expectError(t, iterator.Err(), context.Canceled)
	must(t, calls["Write"](t, engine, "b"))
	engine.(interface{ Kill() }).Kill() // Its scan still hangs, and Close would wait for that.
}

func TestCloseEndsAProgramThatLingers(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	engine := mustOpen(t, hostOf(t, runPuppet(t)+"; exec /bin/sleep 600"), core.EngineConfig{})
	must(t, engine.Close())
	expectGone(t, pidOf(engine))
}

// startHost runs a host in a process group of its own, as a shell runs a job.
func startHost(t *testing.T, script string) (host *exec.Cmd, pluginPID int, output *bufio.Scanner) {
	sockets, err := os.MkdirTemp("", "")
	must(t, err)
	t.Cleanup(func() {
		if left, err := os.ReadDir(sockets); err != nil || len(left) > 0 {
			t.Errorf("the host left behind %v, %v", left, err)
		}
		os.RemoveAll(sockets)
	})
	host = exec.CommandContext(t.Context(), os.Args[0])
	host.Env = []string{hostVariable + "=" + programOf(hostOf(t, script)), "TMPDIR=" + sockets}
	host.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := host.StdoutPipe()
	must(t, err)
	must(t, host.Start())
	t.Cleanup(func() { _ = host.Wait() })

	output = bufio.NewScanner(stdout)
	output.Scan()
	pluginPID, err = strconv.Atoi(output.Text())
	must(t, err)
	return host, pluginPID, output
}

func TestNoPluginOutlivesAKilledHost(t *testing.T) {
	t.Parallel()
	t.Run("under a wrapper", func(t *testing.T) {
		// The parent-death signal reaches only the shell, so this is up to standard input.
		host, pid, _ := startHost(t, runPuppet(t)+"; exit")
		must(t, host.Process.Kill())
		expectGone(t, pid)
	})
	t.Run("stopped", func(t *testing.T) {
		host, pid, _ := startHost(t, "exec "+runPuppet(t))
		stop(t, pid)
		must(t, host.Process.Kill())
		expectGone(t, pid)
	})
}

func TestCtrlCReachesOnlyTheHost(t *testing.T) {
	t.Parallel()
	host, pid, output := startHost(t, "exec "+runPuppet(t))
	if group, err := syscall.Getpgid(pid); err != nil || group == host.Process.Pid {
		t.Fatalf("the plugin is in the host's process group (%v)", err)
	}
	must(t, syscall.Kill(-host.Process.Pid, syscall.SIGINT))
	if output.Scan(); output.Text() != "closed: <nil>" {
		t.Errorf("the host said %q", output.Text())
	}
	expectGone(t, pid)
}
