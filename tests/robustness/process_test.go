//go:build linux && (amd64 || arm64)

package robustness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// inspect returns a process's state letter and parent, or zeros if it has ended.
func inspect(pid int) (state byte, parent int) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if err != nil || len(fields) < 2 || fields[0] == "Z" {
		return 0, 0
	}
	parent, _ = strconv.Atoi(fields[1])
	return fields[0][0], parent
}

// pluginsOf returns the node's child processes.
func pluginsOf(m *member) (pids []int) {
	if !m.Running() || !isPlugin(m.storage) {
		return nil
	}
	folders, _ := filepath.Glob("/proc/[0-9]*") // the pattern is sound
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		if _, parent := inspect(pid); parent == m.PID() {
			pids = append(pids, pid)
		}
	}
	return pids
}

// kill is kill -9 of all the nodes at once. It returns when their plugins have followed them.
func (c *cluster) kill(members ...*member) {
	var plugins []int
	for _, m := range members {
		plugins = append(plugins, pluginsOf(m)...)
	}
	for _, m := range members {
		if m.Running() {
			m.Signal(syscall.SIGKILL)
		}
	}
	for _, m := range members {
		m.Kill()
	}
	harness.Eventually(c.t, "plugins to end with their nodes", func() error {
		for _, pid := range plugins {
			if state, _ := inspect(pid); state != 0 {
				return fmt.Errorf("process %d lives", pid)
			}
		}
		return nil
	})
}

// limitFileSize makes the node's writes fail past an offset in any file, and returns what lifts that.
func (c *cluster) limitFileSize(m *member, size uint64) (lift func()) {
	var usual unix.Rlimit
	must(c.t, unix.Prlimit(m.PID(), unix.RLIMIT_FSIZE, nil, &usual))
	must(c.t, unix.Prlimit(m.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: usual.Max}, nil))
	return func() {
		must(c.t, unix.Prlimit(m.PID(), unix.RLIMIT_FSIZE, &usual, nil))
		// A plugin that started meanwhile has inherited the limit.
		for _, pid := range pluginsOf(m) {
			if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &usual, nil); !errors.Is(err, unix.ESRCH) {
				must(c.t, err)
			}
		}
	}
}
