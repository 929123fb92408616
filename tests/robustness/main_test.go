//go:build linux && (amd64 || arm64)

package robustness

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

var seed = flag.Uint64("seed", rand.Uint64(), "repeats the engines, faults and operations of an earlier run")

const ownMountsVariable = "ROBUSTNESS_OWN_MOUNTS"

// canMount is set in a mount namespace of the tests' own.
var canMount = os.Getenv(ownMountsVariable) != ""

// TestMain runs the tests again in a namespace where they can mount small disks without root,
// and where those vanish with them. On a system that allows none, full disks of that kind are skipped.
func TestMain(m *testing.M) {
	if canMount || inOwnNamespace("true").Run() != nil {
		harness.Main(m)
		return
	}
	runtime.LockOSThread() // Pdeathsig follows the thread
	again := inOwnNamespace(os.Args[0], os.Args[1:]...)
	again.Stdout, again.Stderr, again.Env = os.Stdout, os.Stderr, append(os.Environ(), ownMountsVariable+"=1")
	if err := again.Run(); err != nil {
		if _, ran := errors.AsType[*exec.ExitError](err); !ran {
			panic(err)
		}
		os.Exit(1)
	}
}

func inOwnNamespace(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return command
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
