package raft

import (
	"time"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

const (
	probeInterval = time.Second
	// The pause between attempts at recovery doubles from the first to the second.
	firstRecoveryPause = 50 * time.Millisecond
	lastRecoveryPause  = 5 * time.Second
)

// superviseStorage probes an idle engine, and recovers one that has failed.
func (n *Node) superviseStorage() {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	pause := firstRecoveryPause
	for {
		select {
		case <-n.alive.Done():
			return
		case <-n.fsm.failed:
		case <-ticker.C:
			n.fsm.whileHealthy(func() error { return n.fsm.store.Probe(n.alive) })
			if n.fsm.paused() == nil {
				pause = max(pause/2, firstRecoveryPause)
			}
			if err := n.saveDurable(); err != nil {
				n.noisyLog.Warn("cannot write beside the log", "error", err)
			}
		}
		for n.fsm.paused() != nil {
			n.handOver()
			if !mesh.Pause(n.alive, pause) {
				return
			}
			pause = min(2*pause, lastRecoveryPause)
			if err := n.fsm.recover(); err != nil {
				n.noisyLog.Error("storage has not recovered; trying again", "error", err)
			} else {
				n.logger.Info("storage has recovered", "index", n.fsm.progress.index.Load())
			}
		}
	}
}
