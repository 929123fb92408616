//go:build linux && (amd64 || arm64)

package robustness

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keelson-config/keelson/tests/diskfault"
	"github.com/keelson-config/keelson/tests/harness"
	"github.com/keelson-config/keelson/tests/robustness/history"
)

const installLine = "catching up from the leader's snapshot"

var snapshotLine = regexp.MustCompile(`took a snapshot.* index=(\d+) .*logStartsAt=(\d+)`)

// compacted reports whether the log has lost entries that came after the first of these snapshots.
func compacted(printed string) bool {
	taken := snapshotLine.FindAllStringSubmatch(printed, -1)
	if taken == nil {
		return false
	}
	index, _ := strconv.Atoi(taken[0][1])
	start, _ := strconv.Atoi(taken[len(taken)-1][2])
	return start > index+1
}

// leaveBehind cuts a node off until no other has the log that it needs.
func (r *round) leaveBehind(m *member) {
	r.cutOff(m)
	var logs []func() string
	for _, other := range r.others(m) {
		logs = append(logs, news(other))
	}
	r.push(func() bool {
		return !slices.ContainsFunc(logs, func(printed func() string) bool { return !compacted(printed()) })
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
	within(effectPatience, func() bool {
		return strings.Contains(leader.Log(), fmt.Sprintf(" index=%d ", r.raftOf(leader).lastIndex))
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
