//go:build linux && (amd64 || arm64)

package robustness

// fault strikes a cluster under load, heals it, and reports whether it saw the fault take effect.
type fault struct {
	name   string
	inject func(*round) bool
	// weight is its share of a soak. Slow faults have less.
	weight int
	// What it needs: a tmpfs, trapped disk calls, or five voters.
	mounts, traps, five bool
	// varies is set if its course depends much on the engines or the cluster's size.
	varies bool
}

func (f fault) runsHere() bool { return (canMount || !f.mounts) && (canTrap() || !f.traps) }

func (f fault) fits(voters int) bool { return f.runsHere() && (voters >= 5 || !f.five) }

var faults = []fault{
	{name: "kill -9 of one node", weight: 5, inject: alone((*round).crash)},
	{name: "kill -9 of all nodes", weight: 3, inject: (*round).crashAll},
	{name: "power cut of one node", weight: 4, inject: alone((*round).cutPower)},
	{name: "power cut of all nodes", weight: 3, inject: (*round).cutAllPower, varies: true},
	{name: "pause", weight: 4, inject: alone((*round).pause)},
	{name: "plugin kill", weight: 4, inject: (*round).killPlugin, varies: true},

	{name: "partition", weight: 4, inject: alone((*round).isolate)},
	{name: "one-way partition", weight: 3, inject: alone((*round).isolateOneWay)},
	{name: "partition of one pair", weight: 2, inject: (*round).partitionPair},
	{name: "partition of two from three", weight: 3, inject: (*round).isolateWithLeader, five: true},
	{name: "partition of all nodes", weight: 1, inject: (*round).loseQuorum},
	{name: "a deposed leader meets a heartbeat", weight: 4, inject: (*round).deposeMidWrite},

	{name: "snapshot install", weight: 2, inject: onVictim((*round).installSnapshot), varies: true},
	{name: "full disk after a snapshot install", weight: 1, inject: (*round).fillDiskAfterInstall, traps: true},
	{name: "full disk within an append", weight: 2, inject: (*round).limitLogSize},
	{name: "full disk under the log", weight: 2, inject: alone((*round).fillLogDisk), traps: true},
	{name: "full disk under the engine", weight: 2, inject: (*round).fillEngineDisk, mounts: true, varies: true},
	{name: "full disk under a snapshot", weight: 1, inject: (*round).fillSnapshotDisk, mounts: true},

	{name: "slow disk", weight: 2, inject: (*round).slowDisks, traps: true},
	{name: "an election on slow disks", weight: 1, inject: (*round).electSlowly, traps: true},
	{name: "stalled disk under the leader", weight: 2, inject: (*round).stallLeader, traps: true},
	{name: "stalled disk and transfers to it", weight: 2, inject: (*round).transferToStalled, traps: true},
	{name: "failed write anywhere", weight: 6, inject: (*round).failAnyWrite, traps: true, varies: true},
	{name: "failed write in a truncation", weight: 4, inject: (*round).failTruncation, traps: true},
	{name: "failed write of a term or vote", weight: 4, inject: (*round).failVote, traps: true},

	{name: "two faults at once", weight: 12, inject: (*round).strikeTwo, traps: true, varies: true},

	{name: "leadership transfer", weight: 3, inject: (*round).transfer},
	{name: "a node joins and is removed", weight: 2, inject: (*round).visit},
	{name: "a voter is removed and rejoins", weight: 1, inject: (*round).replace},
	{name: "a voter's folder is emptied", weight: 1, inject: onVictim((*round).empty)},
}

// outage is a fault that has struck, and lasts until it is healed.
type outage struct {
	// shows waits for the fault's effect, and reports whether that came.
	shows func() bool
	heal  func()
}

// strike begins an outage of one node.
type strike func(*round, *member) outage

// endure keeps an outage until it has shown, and the cluster has gone on in spite of it.
func (r *round) endure(o outage) bool {
	defer o.heal()
	shown := o.shows()
	r.work()
	return shown
}

func onVictim(inject func(*round, *member) bool) func(*round) bool {
	return func(r *round) bool { return inject(r, r.victim()) }
}

func alone(s strike) func(*round) bool {
	return func(r *round) bool { return r.endure(s(r, r.victim())) }
}

// pairable are the strikes of which any two can hit two nodes at once.
var pairable = []struct {
	name   string
	strike strike
}{
	{"kill -9", (*round).crash},
	{"power cut", (*round).cutPower},
	{"pause", (*round).pause},
	{"partition", (*round).isolate},
	{"one-way partition", (*round).isolateOneWay},
	{"full disk", (*round).fillLogDisk},
	{"slow disk", (*round).slowDisk},
	{"stalled disk", (*round).stallDisk},
	{"failed write", (*round).failLogWrite},
}

// strikeTwo requires five nodes to take writes during both outages, and three once either has ended.
func (r *round) strikeTwo() bool {
	a, b := pick(r.random, pairable...), pick(r.random, pairable...)
	m := r.victim()
	n := r.victimWith(anyStorage, m)
	r.t.Logf("  %s of %v, %s of %v", a.name, m, b.name, n)
	first, second := a.strike(r, m), b.strike(r, n)
	shown := first.shows() && second.shows()
	if len(r.members) >= 5 {
		r.work()
	}
	if r.random.IntN(2) == 0 {
		first, second = second, first
	}
	first.heal()
	r.work()
	second.heal()
	return shown
}
