//go:build linux && (amd64 || arm64)

package robustness

import (
	"syscall"
)

func (r *round) crash(m *member) outage {
	r.kill(m)
	return outage{shows: func() bool { return !m.Running() }, heal: func() { r.start(m) }}
}

func (r *round) crashAll() bool {
	r.kill(r.members...)
	r.start(r.members...)
	return true
}

func (r *round) cutPower(m *member) outage {
	r.kill(m)
	damaged := r.loseUnsynced(m)
	return outage{shows: func() bool { return damaged }, heal: func() { r.start(m) }}
}

func (r *round) cutAllPower() bool {
	r.kill(r.members...)
	damaged := true
	for _, m := range r.members {
		damaged = r.loseUnsynced(m) && damaged
	}
	r.start(r.members...)
	return damaged
}

func (r *round) loseUnsynced(m *member) bool {
	lost, torn := r.loseEngineWrites(m), r.tearLog(m)
	return lost && torn
}

func (r *round) pause(m *member) outage {
	m.Signal(syscall.SIGSTOP)
	return outage{shows: func() bool { return stops(m.PID()) }, heal: func() { m.Signal(syscall.SIGCONT) }}
}

func stops(pid int) bool {
	return within(effectPatience, func() bool { state, _ := inspect(pid); return state == 'T' })
}

func (r *round) killPlugin() bool {
	m := r.victimWith(isPlugin)
	printed, plugins := news(m), pluginsOf(m)
	return len(plugins) == 1 && syscall.Kill(plugins[0], syscall.SIGKILL) == nil && says(printed, "storage has recovered")
}
