// Package hangup keeps SIGHUP, which operators send to make a service reload, from ending a long-running command.
package hangup

import (
	"os"
	"os/signal"
	"syscall"
)

// Catch calls heard for each SIGHUP, on a goroutine of its own, until stop is called.
func Catch(heard func()) (stop func()) {
	// Under nohup it stays ignored, also for the commands that this process starts.
	if signal.Ignored(syscall.SIGHUP) {
		return func() {}
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	go func() {
		for range signals {
			heard()
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
