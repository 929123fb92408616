// Package hangup keeps SIGHUP, which operators send to make a service reload, from ending a long-running command.
package hangup

import (
	"os"
	"os/signal"
	"syscall"
)

// Catch calls handle for each SIGHUP, on a goroutine of its own, until stop is called.
func Catch(handle func()) (stop func()) {
	// Under nohup the signal is ignored already. Catching it would stop child processes from inheriting that.
	if signal.Ignored(syscall.SIGHUP) {
		return func() {}
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	go func() {
		for range signals {
			handle()
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
