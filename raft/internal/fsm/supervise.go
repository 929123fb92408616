package fsm

import (
	"context"
	"errors"
	"time"

	"github.com/keelson-config/keelson/raft/internal/wait"
)

const (
	probeInterval = time.Second
	// The pause between attempts at recovery starts at the minimum, and doubles up to the maximum.
	minRecoveryPause = 50 * time.Millisecond
	maxRecoveryPause = 5 * time.Second
)

// Probe checks that the engine answers, and pauses the FSM if it does not.
func (f *FSM) Probe(ctx context.Context) {
	f.whileHealthy(func() error { return f.store.Probe(ctx) })
}

// Supervise probes the engine every second, and reopens it after a failure, until ctx ends.
// It calls handOver before each attempt, so that a leader with failed storage can pass leadership on.
func (f *FSM) Supervise(ctx context.Context, handOver func()) {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	pause := minRecoveryPause
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.failed:
		case <-ticker.C:
			f.Probe(ctx)
			if f.Failure() == nil {
				pause = max(pause/2, minRecoveryPause)
			}
			if err := f.SaveDurable(); err != nil {
				f.config.RateLimitedLogger.Warn("cannot write beside the log", "error", err)
			}
		}
		for f.Failure() != nil {
			handOver()
			if !wait.Sleep(ctx, pause) {
				return
			}
			pause = min(2*pause, maxRecoveryPause)
			if err := f.reopenStore(); err != nil {
				f.config.RateLimitedLogger.Error("storage has not recovered; trying again", "error", err)
			} else {
				f.config.Logger.Info("storage has recovered", "index", f.AppliedIndex())
			}
		}
	}
}

// CheckEngine reads all of the engine, and returns any damage that it finds. Damage pauses the FSM,
// so that Supervise rebuilds the engine. While the FSM is paused already, it checks nothing.
func (f *FSM) CheckEngine(ctx context.Context) (damage error) {
	f.whileHealthy(func() error {
		f.busy.Stop() // reading a large engine takes long, and is no stall
		damage = f.store.Check(ctx)
		return damage
	})
	return damage
}

// CheckDisk reads the snapshot and the log, and returns any damage that it finds. Damage causes a new snapshot.
func (f *FSM) CheckDisk() error {
	disk := f.config.Disk
	first, _, _ := disk.Range()
	damage := errors.Join(disk.CheckSnapshot(), disk.CheckEntries(first))
	if damage != nil {
		f.config.Logger.Error("a new snapshot will replace what is damaged", "error", damage)
		f.bytes.Store(snapshotNow)
	}
	return damage
}
