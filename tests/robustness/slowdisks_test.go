//go:build linux && (amd64 || arm64)

package robustness

import (
	"errors"
	"fmt"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/diskfault"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/tests/robustness/internal/history"
)

func (r *round) syncDelay() time.Duration {
	return time.Duration(50+r.random.IntN(451)) * time.Millisecond
}

func (r *round) slowDisk(m *member) outage {
	delayed := m.disk.slow(r.syncDelay())
	return outage{shows: func() bool { return r.push(delayed.any) }, heal: m.disk.heal}
}

// slowDisks slows the syncs of one node or of all under load, which must cause no election.
//
// A starved machine causes elections too. So one quiet trial acquits the disks, and it takes three trials with an
// election to convict them, each followed by an equally long time in which fast disks see none.
func (r *round) slowDisks() bool {
	const trials, convicting = 6, 3
	delay, slowed := r.syncDelay(), r.members
	chosen := pick(r.random, "every node", "the leader", "a follower")
	r.t.Logf("  syncs of %s take %v", chosen, delay)
	blamed := 0
	for range trials {
		r.awaitHealthy(r.members...)
		switch leader := r.leader(); chosen {
		case "the leader":
			slowed = []*member{leader}
		case "a follower":
			slowed = []*member{pick(r.random, r.others(leader)...)}
		}
		term, began := r.term(), time.Now()
		if shown := r.workSlowly(slowed, delay); r.term() == term {
			return shown
		}
		r.t.Log("  there was an election")
		if r.staysWithoutElection(time.Since(began)) {
			blamed++
		}
		if blamed == convicting {
			r.load.violate(history.SteadyLeader, "syncs of %v on %s caused one %d times", delay, chosen, blamed)
			return true
		}
	}
	return false
}

// workSlowly loads the cluster until writes have succeeded, and each slow disk has synced its log a few times.
func (r *round) workSlowly(slowed []*member, delay time.Duration) bool {
	var delayed []*hits
	for _, m := range slowed {
		delayed = append(delayed, m.disk.slow(delay))
		defer m.disk.heal()
	}
	syncs, writes := max(3, int64(time.Second/delay)), r.load.acknowledged.Load()+5
	return r.push(func() bool {
		for _, count := range delayed {
			if count.Load() < syncs {
				return false
			}
		}
		return r.load.acknowledged.Load() >= writes
	})
}

func (r *round) staysWithoutElection(length time.Duration) bool {
	r.awaitHealthy(r.members...)
	r.work()
	term, began := r.term(), time.Now()
	r.push(func() bool { return time.Since(began) > length })
	return r.term() == term
}

// electSlowly kills the leader while the others' disks need longer for a term and a vote than an
// election may usually take.
func (r *round) electSlowly() bool {
	leader, delay := r.leader(), time.Duration(100+r.random.IntN(101))*time.Millisecond
	others := r.others(leader)
	var delayed *hits
	for _, m := range others {
		delayed = m.disk.slow(delay)
		defer m.disk.heal()
	}
	crash := r.crash(leader)
	defer crash.heal()
	r.leaderAmong(others...)
	return r.push(delayed.any)
}

// stallDisk holds every write and sync of the node's, as a disk that hangs does.
func (r *round) stallDisk(m *member) outage {
	held := m.disk.stall(dataFolder, diskfault.All)
	return outage{shows: func() bool { return r.push(held.any) }, heal: m.disk.heal}
}

// stallLeader requires the others to take over, although the leader's heartbeats need no disk.
func (r *round) stallLeader() bool {
	leader := r.leader()
	stall := r.stallDisk(leader)
	defer stall.heal()
	shown := stall.shows()
	r.leaderAmong(r.others(leader)...)
	r.work()
	return shown
}

// transferToStalled asks for transfers that cannot finish, and deposes the leader while the last may be under way.
// Whatever they have left behind in it must not keep it from leading later.
func (r *round) transferToStalled() bool {
	leader := r.leader()
	follower := pick(r.random, r.others(leader)...)
	followerID := r.viewOf(follower).Self
	stall := r.stallDisk(follower)
	defer stall.heal()
	shown := stall.shows()
	// Soon, while the follower still passes for healthy. The leader tries again and again until the caller hangs up.
	r.work()
	r.t.Logf("  the transfer got %v", r.askTransfer(leader, followerID, 1500*time.Millisecond))
	r.cutOff(leader)
	shown = complains(leader, "") && shown
	r.reconnect(false, leader)
	r.work()
	stall.heal()

	r.awaitHealthy(r.members...)
	harness.Eventually(r.t, leader.name+" to lead and commit again", func() error {
		r.makeLeader(leader)
		before, write := r.raftOf(leader), writeTo(0)
		if !r.load.run(r.t.Context(), leader, &write) {
			return fmt.Errorf("%v", write)
		}
		if !before.leads || r.raftOf(leader).term != before.term {
			return errors.New("another leader has committed the write")
		}
		return nil
	})
	return shown
}
