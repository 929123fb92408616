//go:build linux && (amd64 || arm64)

package robustness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/tests/robustness/internal/history"
)

// round is one fault on a cluster under load, with documents of its own.
type round struct{ *cluster }

// result is what a round did and found.
type result struct {
	tookEffect bool
	took       time.Duration
	counts
	violations []history.Violation
}

// counts says how much was checked.
type counts struct{ operations, acknowledged, refused, unknown, updates, localReads int }

func (c *cluster) play(f fault) result {
	c.t.Helper()
	c.load = newLoad(c.t.Context(), c.client, shelf(len(c.checked)), c.random.Uint64())
	r := &round{c}
	defer r.load.end()
	began := time.Now()
	c.t.Logf("round %d: %s", len(c.checked), f.name)
	for _, m := range c.members {
		r.load.attach(m)
	}
	r.load.follow("the roaming poll", c.members, allGroups, r.load.poll("100ms"))

	r.work()
	tookEffect := f.inject(r)
	r.load.readOnly.Store(false)
	c.awaitHealthy(c.members...)
	r.work()
	r.load.stopWork()
	r.load.workers.Wait()

	// First for what the fault left, and then for a change that finds every watcher asleep.
	if r.awaitWatchers() {
		for _, group := range allGroups {
			r.insist(pick(c.random, c.members...), writeTo(group))
		}
		r.awaitWatchers()
	}
	for _, m := range c.members {
		for _, group := range allGroups {
			r.insist(m, history.Op{Group: group, Docs: allDocs})
		}
	}
	r.load.end()

	checked := r.check()
	checked.tookEffect, checked.took = tookEffect, time.Since(began)
	c.t.Logf("  took effect: %t, %+v, %v", tookEffect, checked.counts, checked.took.Round(time.Millisecond))
	return checked
}

// work lets the clients run at full speed, until they have had a phase of answers and some writes have succeeded.
func (r *round) work() {
	r.t.Helper()
	l := r.load
	answers, writes := l.answered.Load()+r.phase, l.acknowledged.Load()+5
	l.allowance.Store(answers + r.phase/2)
	harness.Eventually(r.t, "the cluster to take writes", func() error {
		if l.working.Err() == nil && (l.answered.Load() < answers || l.acknowledged.Load() < writes) {
			return fmt.Errorf("%d of %d answers, %d of %d writes", l.answered.Load(), answers, l.acknowledged.Load(), writes)
		}
		return nil
	})
}

// push keeps the clients at full speed until the condition holds.
func (r *round) push(condition func() bool) bool {
	return within(effectPatience, func() bool {
		r.hurry()
		return condition()
	})
}

// hurry lets the clients run at full speed for another phase.
func (r *round) hurry() { r.load.allowance.Store(r.load.answered.Load() + r.phase) }

func writeTo(group int) history.Op { return history.Op{Group: group, Edits: []history.Edit{{Doc: 0}}} }

// sendWrite adds a write to the record, and does not wait for its answer.
func (r *round) sendWrite(m *member) {
	r.load.workers.Go(func() { r.load.run(r.load.calling, m, new(writeTo(0))) })
}

// insist repeats an operation, each time as a new one in the record, until it is answered.
func (r *round) insist(m *member, op history.Op) {
	r.t.Helper()
	harness.Eventually(r.t, "an answer from "+m.name, func() error {
		if attempt := op; !r.load.run(r.t.Context(), m, &attempt) {
			return fmt.Errorf("%v", attempt)
		}
		return nil
	})
}

// awaitWatchers requires every watcher to reach the last change, with no further write to prompt it.
func (r *round) awaitWatchers() bool {
	var last [groupCount]uint64
	for group, log := range r.logsOf(pick(r.random, r.members...), r.load.shelf) {
		for _, change := range slices.Concat(log[:]...) {
			last[group] = max(last[group], change.Version)
		}
	}
	for _, w := range r.load.followers {
		if !within(r.wakePatience, func() bool { return !w.behind(last) }) {
			revision, _ := w.revision()
			r.load.violate(history.WatchLast, "%s of groups %v stays at revision %d; the groups are at %v", w.Name, w.Groups, revision, last)
			return false
		}
	}
	return true
}

func (r *round) check() (checked result) {
	record := &r.load.record
	record.Logs = r.logsOf(pick(r.random, r.members...), r.load.shelf)
	r.checked = append(r.checked, record.Logs)
	for _, w := range r.load.followers {
		record.Watches = append(record.Watches, w.Watch)
		checked.updates += len(w.Updates)
	}
	for _, reads := range record.LocalReads {
		checked.localReads += len(reads)
	}
	for _, op := range record.Ops {
		if op.Outcome == history.Unknown && op.Edits != nil {
			checked.unknown++
		}
	}
	checked.operations, checked.acknowledged, checked.refused = int(r.load.answered.Load()), int(r.load.acknowledged.Load()), int(r.load.refused.Load())
	checked.violations = append(r.load.found, record.Check()...)
	return checked
}

// effectPatience is how long a fault has to show. One that does not is healed, and not counted.
const effectPatience = 20 * time.Second

func within(limit time.Duration, condition func() bool) bool {
	for giveUp := time.Now().Add(limit); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			return false
		}
	}
	return true
}

// complains waits for a node's health check to fail, and to give this reason.
func complains(m *member, reason string) bool {
	return within(effectPatience, func() bool {
		err := m.Health()
		return err != nil && strings.HasPrefix(err.Error(), "503") && strings.Contains(err.Error(), reason)
	})
}

// news returns a function that gives what the node has printed since.
func news(m *member) func() string {
	known := len(m.Log())
	return func() string { return m.Log()[known:] }
}

func says(printed func() string, text string) bool {
	return within(effectPatience, func() bool { return strings.Contains(printed(), text) })
}
