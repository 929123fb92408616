//go:build linux && (amd64 || arm64)

package robustness

import (
	"net/http"
	"syscall"
	"time"
)

// deposeMidWrite lets a leader hear of the next term from its successor's heartbeat, while it is preparing a write.
// If it then stamps that write with the new term, its log differs from the others' in a way that Raft cannot see.
//
// By chance, that takes a coincidence of microseconds. So the leader gets a longer lease than the others' time-out,
// and its write is held up by a paused plugin.
func (r *round) deposeMidWrite() bool {
	leader := r.victimWith(isPlugin)
	leader.moreSettings = "server.raft.election-timeout-ms: 3000\n"
	r.restart(leader)
	r.makeLeader(leader)
	heard := r.deposeWithPluginPaused(leader)
	r.work()
	// A restart could hide a divergence, so a node must first pass its own comparison with the leader.
	r.awaitHealthy(r.members...)
	r.insist(leader, writeTo(0))
	leader.moreSettings = ""
	r.restart(leader)
	return heard
}

func (r *round) deposeWithPluginPaused(leader *member) bool {
	r.load.readOnly.Store(true)
	defer r.load.readOnly.Store(false)
	r.insist(leader, writeTo(0))
	plugins := pluginsOf(leader)
	if len(plugins) != 1 || syscall.Kill(plugins[0], syscall.SIGSTOP) != nil {
		return false
	}
	resume := func() { _ = syscall.Kill(plugins[0], syscall.SIGCONT) } // the node may have replaced it
	defer resume()
	if !stops(plugins[0]) || !r.holdUpWrite(leader) {
		return false
	}

	deposed := r.raftOf(leader)
	defer r.reconnect(true, leader)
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
	// No other message may reach it before the write has had its chance.
	r.links[route{successor, leader}].hold(requests)
	resume()
	within(moment, func() bool { return r.raftOf(leader).lastIndex > deposed.lastIndex })
	return deposed.leads && heard
}

// moment is about how long a node needs to take up a call. If it needs longer, the fault misses its mark.
const moment = 200 * time.Millisecond

// holdUpWrite has a leader whose plugin is paused verify its engine. A write then waits for that, and is not appended.
func (r *round) holdUpWrite(leader *member) bool {
	r.load.workers.Go(func() { r.ask(leader, http.MethodPost, "/v1/cluster/verify") })
	pause(r.t.Context(), moment)
	last := r.raftOf(leader).lastIndex
	r.sendWrite(leader)
	return !within(moment, func() bool { return r.raftOf(leader).lastIndex > last })
}
