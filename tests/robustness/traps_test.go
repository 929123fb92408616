//go:build linux && (amd64 || arm64)

package robustness

import (
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/diskfault"
)

// canTrap reports whether this system lets a test decide a child's disk calls.
var canTrap = sync.OnceValue(func() bool {
	command := exec.Command("true")
	return diskfault.Start(command, diskfault.Sync, new(disk).decide) == nil && command.Wait() == nil
})

// disk decides the disk calls of a node and its plugin. It has one fault at a time, or none.
type disk struct {
	// root is the node's working folder.
	root string
	// trapsWrites adds plain writes from the next start on, which slows every socket. The log needs only pwrite.
	trapsWrites bool
	fault       atomic.Pointer[diskFault]
}

type diskFault struct {
	decide diskfault.Handler
	healed chan struct{}
}

// hits counts the calls that a fault has delayed, held or failed.
type hits struct{ atomic.Int64 }

func (h *hits) any() bool { return h.Load() > 0 }

func (c *cluster) trapDiskCalls(m *member) {
	root, err := filepath.EvalSymlinks(m.Dir)
	must(c.t, err)
	m.disk.root = root
	if canTrap() {
		m.Launch = m.disk.launch
	}
}

func (d *disk) launch(command *exec.Cmd) error {
	if d.trapsWrites {
		return diskfault.Start(command, diskfault.All, d.decide)
	}
	return diskfault.Start(command, diskfault.All&^diskfault.Write, d.decide)
}

func (d *disk) decide(call diskfault.Call) syscall.Errno {
	if fault := d.fault.Load(); fault != nil {
		return fault.decide(call)
	}
	return 0
}

// inject replaces the disk's fault. decide sees the calls under a folder, and a channel that closes at the healing.
func (d *disk) inject(folder string, decide func(call diskfault.Call, healed <-chan struct{}) syscall.Errno) {
	d.heal()
	dir, healed := filepath.Join(d.root, folder), make(chan struct{})
	d.fault.Store(&diskFault{healed: healed, decide: func(call diskfault.Call) syscall.Errno {
		if !call.Under(dir) {
			return 0
		}
		return decide(call, healed)
	}})
}

func (d *disk) heal() {
	if fault := d.fault.Swap(nil); fault != nil {
		close(fault.healed)
	}
}

// slow makes every sync take longer. It counts those of the log.
func (d *disk) slow(delay time.Duration) *hits {
	delayed := new(hits)
	d.inject(dataFolder, func(call diskfault.Call, healed <-chan struct{}) syscall.Errno {
		if call.Op != diskfault.Sync {
			return 0
		}
		select {
		case <-time.After(delay):
		case <-healed:
		}
		if call.Under(filepath.Join(d.root, logFolder)) && !onVotes(call) {
			delayed.Add(1)
		}
		return 0
	})
	return delayed
}

// stall holds calls of some kinds until the disk is healed.
func (d *disk) stall(folder string, ops diskfault.Op) *hits {
	held := new(hits)
	d.inject(folder, func(call diskfault.Call, healed <-chan struct{}) syscall.Errno {
		if call.Op&ops != 0 {
			held.Add(1)
			<-healed
		}
		return 0
	})
	return held
}

// fill fails the calls that need room. It spares the file of votes, which needs none.
func (d *disk) fill(folder string) *hits {
	const needRoom = diskfault.Pwrite | diskfault.Allocate | diskfault.Create | diskfault.Mkdir
	refused := new(hits)
	d.inject(folder, func(call diskfault.Call, _ <-chan struct{}) syscall.Errno {
		if call.Op&needRoom == 0 || onVotes(call) {
			return 0
		}
		refused.Add(1)
		return syscall.ENOSPC
	})
	return refused
}

// failure is the one call that a disk has failed, or nil until then.
type failure struct{ atomic.Pointer[diskfault.Call] }

func (f *failure) happened() bool { return f.Load() != nil }

// failOnce lets some of the calls that count pass, and fails the next. counts is never called twice at once.
func (d *disk) failOnce(folder string, passing int, counts func(diskfault.Call) bool) *failure {
	var mu sync.Mutex
	failed := new(failure)
	d.inject(folder, func(call diskfault.Call, _ <-chan struct{}) syscall.Errno {
		mu.Lock()
		defer mu.Unlock()
		if failed.happened() || !counts(call) {
			return 0
		}
		if passing > 0 {
			passing--
			return 0
		}
		failed.Store(&call)
		return syscall.EIO
	})
	return failed
}

func anyCall(diskfault.Call) bool { return true }

func onVotes(call diskfault.Call) bool { return filepath.Base(call.Path) == votesFile }
