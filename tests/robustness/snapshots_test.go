//go:build linux && (amd64 || arm64)

package robustness

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/diskfault"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/tests/robustness/internal/history"
)

const installLine = "catching up from the leader's snapshot"

var snapshotLine = regexp.MustCompile(`took a snapshot.* index=(\d+) .*logStartsAt=(\d+)`)

// lastSnapshot returns the index of the last snapshot that a node took, and where its log then began.
func lastSnapshot(m *member) (index, logStart uint64) {
	log := m.Log()
	if taken := snapshotLine.FindStringSubmatch(log[max(strings.LastIndex(log, "took a snapshot"), 0):]); taken != nil {
		index, _ = strconv.ParseUint(taken[1], 10, 64)
		logStart, _ = strconv.ParseUint(taken[2], 10, 64)
	}
	return index, logStart
}

// leaveBehind cuts a node off until no other has the entry that it needs next.
func (r *round) leaveBehind(m *member) {
	r.t.Helper()
	r.cutOff(m)
	var needed uint64
	for _, member := range r.members {
		needed = max(needed, r.raftOf(member).lastIndex+1)
	}
	harness.Eventually(r.t, "the others to drop their old entries", func() error {
		r.hurry()
		for _, other := range r.others(m) {
			if _, start := lastSnapshot(other); start <= needed {
				return fmt.Errorf("the log of %v starts at %d, not after %d", other, start, needed)
			}
		}
		return nil
	})
}

// installSnapshot may end the load before it heals, so that the snapshot alone must wake the node's watchers.
func (r *round) installSnapshot(m *member) bool {
	printed := news(m)
	r.leaveBehind(m)
	if r.random.IntN(2) == 0 {
		r.load.abandonCalls()
	}
	r.reconnect(true, m)
	return says(printed, installLine)
}

// fillDiskAfterInstall fails the appends of a follower whose log has only just begun again behind a snapshot.
// A leader that takes those failures for a mismatch steps back past that log's start, and sends the snapshot again.
func (r *round) fillDiskAfterInstall() bool {
	m := pick(r.random, r.others(r.leader())...)
	printed := news(m)
	r.leaveBehind(m)

	// The snapshot is to hold all entries so far, and to stay the newest, as under the default interval.
	r.load.readOnly.Store(true)
	leader := r.leaderAmong(r.others(m)...)
	r.insist(leader, writeTo(0))
	within(effectPatience, func() bool {
		index, _ := lastSnapshot(leader)
		return index == r.raftOf(leader).lastIndex
	})
	leader.disk.stall(snapshotFolder, diskfault.Mkdir)
	defer leader.disk.heal()
	r.reconnect(true, m)
	if !says(printed, installLine) {
		return false
	}
	r.insist(m, writeTo(0))

	printed = news(m)
	refused := m.disk.fill(logFolder)
	r.insist(leader, writeTo(0))
	wasFull := within(effectPatience, refused.any)
	within(1500*time.Millisecond, func() bool { return refused.Load() >= 8 })
	m.disk.heal()

	// One more install would be wasteful, but would do no harm.
	const tolerated = 2
	wanted := r.raftOf(leader).lastIndex
	installs := func() int { return strings.Count(printed(), installLine) }
	harness.Eventually(r.t, m.name+" to catch up", func() error {
		if applied := r.raftOf(m).appliedIndex; applied < wanted && installs() <= tolerated {
			return fmt.Errorf("it has applied %d of %d entries", applied, wanted)
		}
		return nil
	})
	if installs() > tolerated {
		r.load.violate(history.Recovers, "after a short full disk, %v has installed %d more snapshots", m, installs())
	}
	return wasFull
}
