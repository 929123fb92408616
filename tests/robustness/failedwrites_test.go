//go:build linux && (amd64 || arm64)

package robustness

import (
	"strings"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/diskfault"
)

// Each of these faults fails one disk call. The node must recover by itself.
// Then it is restarted, since damage to a file often shows only when that is read again.

func (r *round) failLogWrite(m *member) outage {
	failed := m.disk.failOnce(logFolder, r.random.IntN(4), anyCall)
	return outage{shows: func() bool { return r.push(failed.happened) }, heal: func() { r.restartAfter(failed, m) }}
}

// failAnyWrite chooses a kind of call first. Otherwise, it would nearly always hit an append.
func (r *round) failAnyWrite() bool {
	type place struct {
		folder string
		counts func(diskfault.Call) bool
		among  int
		fits   func(storage) bool
	}
	managesFiles := func(call diskfault.Call) bool { return call.Op&(diskfault.Pwrite|diskfault.Sync) == 0 }
	hasSmallestSegments := func(s storage) bool { return s.segmentSize == smallestSegment }
	chosen := pick(r.random,
		place{logFolder, anyCall, 100, anyStorage},
		place{logFolder, onVotes, 8, anyStorage},
		place{snapshotFolder, anyCall, 16, anyStorage},
		place{engineFolder, anyCall, 20, isDurable},
		place{raftFolder, managesFiles, 8, hasSmallestSegments},
	)
	m := r.victimWith(chosen.fits)
	if chosen.folder == engineFolder || chosen.folder == snapshotFolder {
		m.disk.trapsWrites = true
		r.restart(m)
		m.disk.trapsWrites = false
	}
	failed := m.disk.failOnce(chosen.folder, r.random.IntN(chosen.among), chosen.counts)
	shown := r.push(failed.happened)
	r.work()
	r.awaitHealthy(m)
	r.restartAfter(failed, m)
	return shown
}

// failTruncation gives a leader an entry that nobody else gets, and fails a call as its successor's replaces that.
func (r *round) failTruncation() bool {
	// Few writes, so that the deposed leader needs no snapshot, and none removes the evidence before the restart.
	r.load.readOnly.Store(true)
	leader := r.leader()
	r.insist(leader, writeTo(0))
	printed := news(leader)
	r.cutOff(leader)
	shared := r.raftOf(leader).lastIndex
	r.sendWrite(leader)
	forked := within(time.Second, func() bool { return r.raftOf(leader).lastIndex > shared })
	r.insist(r.leaderAmong(r.others(leader)...), writeTo(1))

	// The new term is saved first. The truncation begins with the first write to a segment.
	begun := false
	failed := leader.disk.failOnce(logFolder, pick(r.random, 0, r.random.IntN(12)), func(call diskfault.Call) bool {
		begun = begun || call.Op == diskfault.Pwrite && !onVotes(call)
		return begun
	})
	r.reconnect(true, leader)
	shown := within(effectPatience, failed.happened)
	r.awaitHealthy(leader)
	r.restartAfter(failed, leader)
	return forked && shown && !strings.Contains(printed(), installLine)
}

// failVote fails a call on the file of votes, as a transfer starts an election.
func (r *round) failVote() bool {
	leader := r.leader()
	heir := pick(r.random, r.others(leader)...)
	heirID, m, term := r.viewOf(heir).Self, pick(r.random, r.members...), r.term()
	failed := m.disk.failOnce(logFolder, r.random.IntN(10), onVotes)
	r.askTransfer(leader, heirID, time.Second)
	// Any later call would be for something else that the file holds.
	shown := within(moment, failed.happened)
	m.disk.heal()
	r.work()
	r.awaitHealthy(m)
	r.restartAfter(failed, m)
	r.awaitHealthy(r.members...)
	return shown && r.term() > term
}

func (r *round) restartAfter(failed *failure, m *member) {
	m.disk.heal()
	r.t.Logf("  failed on %v: %v", m, failed.Load())
	if r.random.IntN(2) == 0 {
		m.Stop()
	} else {
		r.kill(m)
	}
	r.start(m)
}
