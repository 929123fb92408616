package raft

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/ristretto"
)

// jam keeps one write in flight, so that others queue.
func (m *member) jam() (release func()) {
	letGo := m.hold()
	first := m.try(ctx, text("first", "x"))
	until(m.t, "a write is in flight", func() bool { return m.waiting.Load() == 1 })
	return func() {
		letGo()
		expect(m.t, <-first, nil)
	}
}

func (m *member) awaitQueued(count int) {
	until(m.t, "the writes are queued", func() bool { return m.router.proposals.Len() == count })
}

func TestGroupCommit(t *testing.T) {
	t.Parallel()
	const writes = 24
	// A slow machine may split a group, so the counts of entries are ranges.
	for name, c := range map[string]struct {
		tuning      Tuning
		least, most int32
	}{
		"defaults":               {Tuning{}, 1, writes/4 - 1},
		"ApplyBatch":             {Tuning{ApplyBatch: 4}, writes / 4, writes - 1},
		"BatchBytes":             {Tuning{BatchBytes: 3500}, writes / 3, writes - 1},
		"larger than BatchBytes": {Tuning{BatchBytes: 10}, writes, writes},
	} {
		t.Run(name, func(t *testing.T) {
			m := startAlone(t, func(m *member) { m.settings.Tuning = c.tuning })
			release := m.jam()
			var outcomes []<-chan error
			for i := range writes {
				outcomes = append(outcomes, m.try(ctx, text(i, strings.Repeat("x", 1000))))
			}
			m.awaitQueued(writes)
			release()
			for _, outcome := range outcomes {
				expect(t, <-outcome, nil)
			}
			same(t, m.store.Revision(), writes+1)
			if entries := m.changes.Load() - 1; entries < c.least || entries > c.most {
				t.Fatalf("%d writes took %d entries; want %d to %d", writes, entries, c.least, c.most)
			}
		})
	}
}

func TestAWriteThatIsRefusedOrGivenUpInTheQueueIsNotApplied(t *testing.T) {
	t.Parallel()
	m := startAlone(t, func(m *member) { m.settings.QueueLength = 2 })
	release := m.jam()
	impatient, giveUp := context.WithCancel(ctx)
	kept, givenUp := m.try(ctx, text("kept", "x")), m.try(impatient, text("given-up", "x"))
	m.awaitQueued(2)
	expect(t, <-m.try(ctx, text("refused", "x")), core.ErrOverloaded)
	giveUp()
	expect(t, <-givenUp, core.ErrUnavailable)
	release()
	expect(t, <-kept, nil)
	m.put("last", "x")
	same(t, m.store.GetAllDataIDs("app"), []string{"first.bin", "kept.bin", "last.bin"})
}

func TestCompressors(t *testing.T) {
	t.Parallel()
	content := strings.Repeat("a line that comes again\n", 1000)
	m := newMember(t, func(m *member) { m.provider = ristretto.Provider })
	for i, compressor := range Compressors {
		m.settings.Compressor = compressor
		m.restart()
		m.put(i, content)
		var entry hashiraft.Log
		expect(t, m.disk.GetLog(m.store.AppliedIndex(), &entry), nil)
		if small := len(entry.Data) < len(content)/10; small != (compressor != NoCompressor) {
			t.Errorf("%s: %d bytes of text take %d in the log", compressor, len(content), len(entry.Data))
		}
	}
	m.settings.Compressor = NoCompressor
	m.restart()
	for i := range Compressors {
		same(t, m.read(i), content)
	}
}

func TestAFollowerForwards(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	_, followers := c.roles()
	shared := core.DocID{Namespace: "app", DataID: "shared.properties"}
	var writers sync.WaitGroup
	for i := range 50 {
		writers.Go(func() {
			store, key := followers[i%2].store, fmt.Sprint("k", i)
			_, err := store.Put(ctx, shared, key, "v")
			if _, readErr := store.Get(shared, key); err != nil || readErr != nil {
				t.Errorf("writing %s: %v; reading it back: %v", key, err, readErr)
			}
		})
	}
	writers.Wait()
	c.settle()
	for _, m := range c {
		same(t, len(must(m.store.GetAll(shared))), 50)
	}

	conflicting := core.Write{Ops: []core.Op{{Kind: core.PutText, ID: shared, If: core.IfVersion(0)}}}
	expect(t, <-followers[0].try(ctx, conflicting), core.ErrVersionMismatch)
	keyed := text("once", "x")
	keyed.Once = core.NewIdempotency("ann", "key")
	for _, m := range c {
		same(t, must(m.store.Commit(ctx, keyed)).Revision, 51)
	}
}

func TestAForwardedWriteWithoutAnAnswerHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	leader, followers := c.roles()
	release := leader.hold()
	outcome := followers[0].try(ctx, text("a", "1"))
	until(t, "the leader has the write", func() bool { return leader.waiting.Load() == 1 })
	leader.proxy.route(leader.address)
	expect(t, <-outcome, core.ErrOutcomeUnknown)
	release()
	c.wantVersions("1")
}

func TestFollowersLearnOfACommitWithoutTheCommitTimeout(t *testing.T) {
	t.Parallel()
	c := startCluster(t, func(m *member) { m.settings.commitTimeout = time.Hour })
	leader, followers := c.roles()
	for _, content := range []string{"1", "2", "3"} {
		leader.put("a", content)
		for _, m := range followers {
			until(t, "the follower has the write", func() bool { return m.read("a") == content })
		}
	}
}

func TestALinearizableReadWaitsForAFollowerThatIsBehind(t *testing.T) {
	t.Parallel()
	leader, followers := startCluster(t).roles()
	behind := followers[0]
	release := behind.hold()
	leader.put("a", "1")
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	expect(t, behind.Linearize(brief), core.ErrUnavailable)
	release()
	expect(t, behind.Linearize(ctx), nil)
	same(t, behind.read("a"), "1")
}

func TestALeaderCutOffFromTheVotersAnswersNoLinearizableRead(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	observer := startAlone(t, joining(c[0]), nonVoter)
	leader, voters := c.roles()
	leader.put("a", "1")
	for _, m := range voters {
		m.proxy.route("")
	}
	same(t, leader.peers.Answers(observer.NodeID()), true)
	for _, m := range []*member{leader, observer} {
		brief, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
		expect(t, m.Linearize(brief), core.ErrUnavailable)
		cancel()
	}
	same(t, leader.read("a"), "1")
	for _, m := range voters {
		m.proxy.route(m.address)
	}
	append(c, observer).wantVersions("1")
}

func TestEveryAnswerHoldsWhileLeadersChange(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	c := startCluster(t, func(m *member) { m.settings.ElectionTimeout = 1500 * time.Millisecond })
	var outcomes sync.Map
	var sent atomic.Int32
	var writers sync.WaitGroup
	running, stop := context.WithCancel(ctx)
	defer writers.Wait()
	defer stop()
	for i := range 6 {
		writers.Go(func() {
			for running.Err() == nil {
				name, reader := sent.Add(1), c[(i+1)%3]
				err := <-c[i%3].try(ctx, text(name, "x"))
				outcomes.Store(name, err)
				if err == nil && reader.Linearize(ctx) == nil && reader.read(name) != "x" {
					t.Errorf("a linearizable read missed write %d", name)
				}
			}
		})
	}
	for round := range 6 {
		from := sent.Load()
		until(t, "writes go on", func() bool { return sent.Load() > from+30 })
		leader, _ := c.roles()
		if round%2 == 0 {
			leader.proxy.route(leader.address)
		}
		leader.handover.stepDown()
	}
	stop()
	writers.Wait()
	c[0].put("last", "x")
	c.settle()
	for name, outcome := range outcomes.Range {
		err, _ := outcome.(error)
		applied := c[0].versions(name)
		if len(applied) > 1 || !errors.Is(err, core.ErrOutcomeUnknown) && (len(applied) == 1) != (err == nil) {
			t.Errorf("write %d was applied %d times, and answered: %v", name, len(applied), err)
		}
		for _, m := range c[1:] {
			same(t, m.store.GetConfigVersion(doc(name)), c[0].store.GetConfigVersion(doc(name)))
		}
	}
}
