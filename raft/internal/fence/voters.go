package fence

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/keelson-config/keelson/raft/internal/wait"
)

// answersSaveInterval bounds how out of date the saved times are after a crash of the whole cluster.
const answersSaveInterval = time.Minute

// lastAnswers records when each other voter last answered as a member. If a voter answered after a folder with its id
// was recovered, that folder was only a copy.
type lastAnswers struct {
	mu       sync.Mutex
	answered map[string]time.Time
}

func (a *lastAnswers) snapshot() map[string]time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.answered)
}

// pollVoters calls every other voter once. It reports whether one that answered the previous poll has fallen silent.
func (f *Fence) pollVoters(previous, now time.Time) (fellSilent bool) {
	node, a := f.node, &f.lastAnswers
	saved, before := node.Self().Answered, a.snapshot()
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
		// Record the time of the call, not of the answer, which may have waited while this process was paused.
		case answers[i]:
			answered[id] = now
			if !last.Equal(previous) || !known {
				f.logger.Debug("a voter answers", "node", id)
			}
		case known:
			answered[id], fellSilent = last, fellSilent || last.Equal(previous)
		default:
			answered[id] = saved[id]
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.answered = answered
	return fellSilent
}

// watchVoters polls the voters until ctx ends. It saves the times when a voter falls silent, at intervals, and at the
// end.
func (f *Fence) watchVoters(ctx context.Context) {
	save := func() {
		answered := f.lastAnswers.snapshot()
		if len(answered) == 0 || maps.EqualFunc(answered, f.node.Self().Answered, time.Time.Equal) {
			return
		}
		if err := f.node.Save(func(state *State) { state.Answered = answered }); err != nil {
			f.logger.Warn("cannot record when the other voters last answered", "error", err)
		}
	}
	defer save()
	var previous, saved time.Time
	for wait.Sleep(ctx, f.electionTimeout) {
		now := time.Now()
		if f.pollVoters(previous, now) || now.Sub(saved) > answersSaveInterval {
			save()
			saved = now
		}
		previous = now
	}
}

func (f *Fence) answeredSince(id string, moment time.Time) bool {
	return f.lastAnswers.snapshot()[id].After(moment) || f.node.Self().Answered[id].After(moment)
}
