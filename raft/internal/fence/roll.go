package fence

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

// rollSaveInterval bounds how much of the roll a crash of the whole cluster loses.
const rollSaveInterval = time.Minute

// roll knows when each other voter last answered as a member.
// One that answered after a folder with its id was recovered shows that folder to be a copy.
type roll struct {
	mu       sync.Mutex
	answered map[string]time.Time
}

func (r *roll) snapshot() map[string]time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.answered)
}

// callRoll asks every voter once, and reports whether one that answered the call before has fallen silent.
func (f *Fence) callRoll(previous, now time.Time) (silenced bool) {
	node, r := f.node, &f.roll
	saved, before := node.Self().Answered, r.snapshot()
	voters := node.OtherVoters()
	answers := make([]bool, len(voters))
	var asking sync.WaitGroup
	for i, id := range voters {
		asking.Go(func() { answers[i] = node.Answers(id) })
	}
	asking.Wait()

	answered := map[string]time.Time{}
	for i, id := range voters {
		last, known := before[id]
		switch {
		// The time of the question counts, since an answer may have waited while this process was paused.
		case answers[i]:
			answered[id] = now
			if !last.Equal(previous) || !known {
				f.logger.Debug("a voter answers", "node", id)
			}
		case known:
			answered[id], silenced = last, silenced || last.Equal(previous)
		default:
			answered[id] = saved[id]
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answered = answered
	return silenced
}

// keepRoll calls the roll until ctx ends. It saves it when a voter falls silent, now and then, and at the end.
func (f *Fence) keepRoll(ctx context.Context) {
	save := func() {
		answered := f.roll.snapshot()
		if len(answered) == 0 || maps.EqualFunc(answered, f.node.Self().Answered, time.Time.Equal) {
			return
		}
		if err := f.node.Save(func(state *State) { state.Answered = answered }); err != nil {
			f.logger.Warn("cannot record when the other voters last answered", "error", err)
		}
	}
	defer save()
	var previous, saved time.Time
	for mesh.Pause(ctx, f.electionTimeout) {
		now := time.Now()
		if f.callRoll(previous, now) || now.Sub(saved) > rollSaveInterval {
			save()
			saved = now
		}
		previous = now
	}
}

func (f *Fence) answeredSince(id string, moment time.Time) bool {
	return f.roll.snapshot()[id].After(moment) || f.node.Self().Answered[id].After(moment)
}
