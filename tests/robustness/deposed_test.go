//go:build linux && (amd64 || arm64)

package robustness

import (
	"syscall"
	"time"
)

// deposeMidWrite lets a leader hear of the next term from its successor's heartbeat, while it is preparing a write.
// If it then stamps that write with the new term, its log differs from the others' in a way that Raft cannot see.
//
// By chance, that takes a coincidence of microseconds. So the leader's plugin is paused, which soon holds up its
// writes; and its connections are reset, so that the others elect a successor before the leader's lease has run out.
func (r *round) deposeMidWrite() bool {
	leader := r.victimWith(isPlugin)
	r.makeLeader(leader)
	plugins := pluginsOf(leader)
	if len(plugins) != 1 || syscall.Kill(plugins[0], syscall.SIGSTOP) != nil {
		return false
	}
	resume := func() { _ = syscall.Kill(plugins[0], syscall.SIGCONT) } // the node may have replaced it
	defer resume()
	defer r.reconnect(true, leader)
	if !stops(plugins[0]) || !r.holdUpWrite(leader) {
		return false
	}

	deposed := r.raftOf(leader)
	for _, other := range r.others(leader) {
		r.links[route{leader, other}].refuse()
		r.links[route{other, leader}].refuse()
	}
	successor := r.leaderAmong(r.others(leader)...)
	// A leader sends heartbeats and entries over separate connections. Admitted one at a time, either may be first.
	heard := within(3*time.Second, func() bool {
		if r.raftOf(leader).term > deposed.term {
			return true
		}
		r.links[route{successor, leader}].admitNext()
		return false
	})
	resume()
	r.work()
	return deposed.leads && heard
}

// holdUpWrite waits until a leader whose engine hangs has writes in hand, and appends none of them.
// The engine holds it up only from its next snapshot on.
func (r *round) holdUpWrite(leader *member) bool {
	const quiet = 200 * time.Millisecond
	last, since := r.raftOf(leader).lastIndex, time.Now()
	return within(effectPatience, func() bool {
		if index := r.raftOf(leader).lastIndex; index != last {
			last, since = index, time.Now()
		}
		return time.Since(since) > quiet
	})
}
