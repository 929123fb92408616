// Package diskfault starts a program whose disk system calls a test can see, delay, hold or fail. It needs no root and
// no hook in the program: a seccomp filter hands each chosen call to the test before the kernel runs it.
//
//	cmd := exec.Command(keelson, "serve")
//	err := diskfault.Start(cmd, diskfault.Pwrite|diskfault.Sync, func(call diskfault.Call) syscall.Errno {
//		if call.Under(logDir) && failNext.CompareAndSwap(true, false) {
//			return syscall.EIO
//		}
//		return 0 // Let it run. To slow or stall the disk, sleep or block first.
//	})
//
// After [Start], cmd is like any started command: it has the program's pid, and the caller signals it and waits for it.
// The program's own children are trapped too.
//
// The handler sees each call once, on a goroutine of its own. The calling thread waits for the answer as it would for
// a real disk: only a fatal signal interrupts it, so Go's preemption signals do not repeat a call. A call that is
// failed has no effect at all. Calls that were not chosen cost nothing, and writes through mmap are not seen.
//
// The child begins as a copy of the running binary, which this package's init function turns into the program.
// The package needs Linux 5.19 or later, on amd64 or arm64.
package diskfault
