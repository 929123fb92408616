//go:build linux && (amd64 || arm64)

package diskfault_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/diskfault"
)

const (
	roleVariable = "DISKFAULT_TEST_ROLE"
	manySyncs    = 500
)

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "each call":
		file, _ := os.Create("a")
		_, _ = file.WriteString("x")
		_, _ = file.WriteAt([]byte("y"), 1)
		_ = file.Sync()
		_ = syscall.Fdatasync(int(file.Fd()))
		_ = syscall.Fallocate(int(file.Fd()), 0, 0, 10)
		_ = file.Truncate(1)
		_, _ = os.ReadFile("a")
		_ = os.Mkdir("d", 0o700)
		_ = os.Rename("a", "d/b")
		_ = syscall.Unlink("d/b")
		fmt.Print(os.Getpid())
	case "many syncs":
		file, _ := os.Create("a")
		runtime.LockOSThread()
		thread := syscall.Gettid()
		go func() {
			for range time.Tick(50 * time.Microsecond) {
				_ = syscall.Tgkill(os.Getpid(), thread, syscall.SIGURG)
			}
		}()
		failed := 0
		for range manySyncs {
			if file.Sync() != nil {
				failed++
			}
		}
		fmt.Print(failed)
	default:
		m.Run()
		return
	}
	syscall.Exit(0)
}

// child returns a command that plays a role of TestMain in a new folder, and its output.
func child(t *testing.T, role string) (*exec.Cmd, *bytes.Buffer) {
	self, err := os.Executable()
	check(t, err)
	cmd, output := exec.CommandContext(t.Context(), self), new(bytes.Buffer)
	cmd.Dir, err = filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	cmd.Env, cmd.Stdout = append(os.Environ(), roleVariable+"="+role), output
	return cmd, output
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestChosenCallsAreSeenWithTheirPaths(t *testing.T) {
	for ops, want := range map[diskfault.Op][]string{
		diskfault.All: {
			"create a", "write a", "pwrite a", "sync a", "sync a", "allocate a", "truncate a",
			"mkdir d", "rename a d/b", "remove d/b",
		},
		diskfault.Pwrite | diskfault.Mkdir: {"pwrite a", "mkdir d"},
	} {
		cmd, output := child(t, "each call")
		var mu sync.Mutex
		var seen []string
		check(t, diskfault.Start(cmd, ops, func(call diskfault.Call) syscall.Errno {
			mu.Lock()
			defer mu.Unlock()
			seen = append(seen, strings.ReplaceAll(call.String(), cmd.Dir+"/", ""))
			return 0
		}))
		check(t, cmd.Wait())
		mu.Lock()
		if !slices.Equal(seen, want) {
			t.Errorf("trapping %v saw %q, want %q", ops, seen, want)
		}
		mu.Unlock()
		if output.String() != fmt.Sprint(cmd.Process.Pid) {
			t.Errorf("the program's pid is %s, and the command's %d", output, cmd.Process.Pid)
		}
	}
}

func TestSignalsDoNotRepeatCalls(t *testing.T) {
	cmd, output := child(t, "many syncs")
	var seen atomic.Int64
	check(t, diskfault.Start(cmd, diskfault.Sync, func(diskfault.Call) syscall.Errno {
		if seen.Add(1)%2 == 0 {
			return syscall.EIO
		}
		return 0
	}))
	check(t, cmd.Wait())
	if seen.Load() != manySyncs || output.String() != fmt.Sprint(manySyncs/2) {
		t.Errorf("of %d syncs, %d were seen and %s failed", manySyncs, seen.Load(), output)
	}
}

func TestAnyProgramGetsTheError(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	cmd, output := exec.CommandContext(t.Context(), "mkdir", dir), new(bytes.Buffer)
	cmd.Env, cmd.Stderr = []string{"LC_ALL=C"}, output
	check(t, diskfault.Start(cmd, diskfault.All, func(diskfault.Call) syscall.Errno { return syscall.ENOSPC }))
	if cmd.Wait() == nil || !strings.Contains(output.String(), "No space left") {
		t.Errorf("mkdir on a full disk said %q", output)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the failed call made the folder")
	}
}

func TestAProgramCanBeKilledInAHeldCall(t *testing.T) {
	cmd, _ := child(t, "each call")
	held := make(chan struct{})
	check(t, diskfault.Start(cmd, diskfault.Rename, func(diskfault.Call) syscall.Errno {
		close(held)
		<-t.Context().Done()
		return 0
	}))
	<-held
	check(t, cmd.Process.Kill())
	_ = cmd.Wait()
	if _, err := os.Stat(filepath.Join(cmd.Dir, "a")); err != nil {
		t.Errorf("the held rename ran: %v", err)
	}
}

func TestAMissingProgramFailsToStart(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), filepath.Join(t.TempDir(), "absent"))
	err := diskfault.Start(cmd, diskfault.All, func(diskfault.Call) syscall.Errno { return 0 })
	if err == nil || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("got %v", err)
	}
}
