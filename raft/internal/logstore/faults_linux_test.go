package logstore

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/diskfault"
)

const smallSegment = 8 << 10

// A move chooses the next step by what the store holds.
type move func(content) step

func opening(content) step { return step{Action: doOpen} }

func appending(term uint64, sizes ...int) move {
	return func(c content) step {
		return step{Action: doAppend, First: c.last().Index + 1, Term: term, Sizes: sizes}
	}
}

func setting(key, value string) move {
	return func(content) step { return step{Action: doSet, Key: key, Value: value} }
}

// cuttingTail deletes the last entries.
func cuttingTail(count uint64) move {
	return func(c content) step {
		last := c.last().Index
		return step{Action: doDelete, First: last - count + 1, Last: last}
	}
}

// snapshotting takes a local snapshot, some entries before the log's end.
func snapshotting(behind int) move {
	return func(c content) step {
		at := c.Entries[len(c.Entries)-1-behind]
		return step{Action: doSnapshot, Last: at.Index, Term: at.Term}
	}
}

// installing stores a leader's snapshot of a later term, which ends at some distance from the log's end.
func installing(term uint64, distance int) move {
	return func(c content) step {
		return step{Action: doSnapshot, Last: uint64(int(c.last().Index) + distance), Term: term}
	}
}

func compacting(c content) step { return step{Action: doDelete, First: 1, Last: c.Snapshot.Index} }

func removingLog(content) step { return step{Action: doDelete, First: 1, Last: 1 << 30} }

var workload = []move{
	opening,
	setting("CurrentTerm", "1"), setting("LastVoteTerm", "1"), setting("LastVoteCand", "a"),
	appending(1, 100),
	appending(1, 700, 3500, 20),
	appending(1, 5000), // Seals the first segment.
	appending(1, 900, 900, 900),
	cuttingTail(1), // Within the tail, which that seals.
	appending(2, 600, 40),
	setting("LastVoteTerm", "3"), setting("LastVoteCand", "b"),
	cuttingTail(5),     // Back into the first segment.
	appending(3, 9000), // Fills a segment at once.
	appending(3, 300, 300),
	opening,
	appending(3, 1500, 10),
	snapshotting(2),
	compacting, // Two segments, and a part of the tail.
	setting("contacts", strings.Repeat("many ", 3000)), // Makes the bolt file grow.
	appending(3, 200),
	snapshotting(0),
	compacting, // The whole log.
	setting("contacts", ""),
	opening,
	appending(3, 800, 800, 800),
	installing(4, -1), // Disagrees with the log.
	removingLog,
	appending(4, 400, 400),
	installing(5, 10), // Lies beyond the log, which nobody removes.
	appending(5, 2000),
	opening,
	appending(5, 50),
}

// A fault says what happens at the chosen call.
type fault int

const (
	failOnce      fault = iota // The call fails, and a step that fails is tried again.
	failAndGiveUp              // The call fails, and a step that fails by it is not tried again.
	outage                     // Every call fails until the step has been tried twice.
	kill                       // No further call has any effect, and the store is opened anew.
)

// trial is one run of the workload, in a new folder.
type trial struct {
	child  *child
	root   string
	noSync bool
	fault  fault
	// chosen says whether the fault strikes at a call. Steps and the calls in each are counted from 0.
	chosen func(step, call int) bool
	// cutsPerCall is the number of power cuts to try before each call. A fraction is a chance.
	cutsPerCall float64
	// cutsAfterFault is the same for the end of a step in which a call failed, and of the next.
	cutsAfterFault float64
	judge          *judge
	// from is where the trial starts. The zero value is an empty folder.
	from checkpoint

	mu           sync.Mutex
	disk         *simulatedDisk
	random       *rand.Rand
	number, call int
	armed, down  bool
	struck       []string
	lastStruck   int // The number of the last step in which a call failed.
	calls        []callPlace
	latest       checkpoint
	action       action
	// possible is what a power cut may leave now. It is empty while that is not modelled.
	possible []content
	// readable is the entries that must be readable in the middle of the step that is being tried again.
	readable []entrySummary
	problem  error
}

// checkpoint is a folder just before a step that opens it. It spares later trials the steps before that.
type checkpoint struct {
	number int
	files  image
	model  content
}

// callPlace says where in a trial a call was made.
type callPlace struct {
	step, call int
	op         diskfault.Op
	action     action
	from       checkpoint
}

// decide is the disk.
func (r *trial) decide(call diskfault.Call) syscall.Errno {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cutPower(r.cutsPerCall, "before "+call.String())
	r.checkReads(call)
	fails := r.down
	if r.armed && r.chosen(r.number, r.call) {
		fails, r.armed, r.down = true, false, r.fault == outage || r.fault == kill
		r.struck, r.lastStruck = append(r.struck, fmt.Sprintf("step %d, %v", r.number, call)), r.number
	}
	r.calls = append(r.calls, callPlace{r.number, r.call, call.Op, r.action, r.latest})
	r.call++
	r.disk.record(call, fails)
	switch {
	case !fails:
		return 0
	case call.Op == diskfault.Sync || call.Op == diskfault.Remove:
		return syscall.EIO
	}
	return syscall.ENOSPC
}

func (r *trial) checkReads(during diskfault.Call) {
	if len(r.readable) == 0 {
		return
	}
	read := step{Action: doRead, First: r.readable[0].Index, Last: r.readable[len(r.readable)-1].Index}
	found, err := r.child.reads.ask(request{Step: read})
	if err != nil || !slices.Equal(found.Entries, r.readable) {
		r.report(errors.Join(fmt.Errorf("during %v, reads gave %v; want: %v", during, found.Entries, r.readable), err))
	}
}

// cutPower judges what some power cuts would leave. The first loses all that is not synced, the second nothing, and the
// others a random half. A lone cut that happens by chance is of the last kind.
func (r *trial) cutPower(cuts float64, when string) {
	for i := 0; len(r.possible) > 0 && r.problem == nil && r.random.Float64() < cuts-float64(i); i++ {
		kept := 0.5
		if cuts >= 1 && i < 2 {
			kept = float64(i)
		}
		left := r.disk.afterPowerCut(func() bool { return r.random.Float64() < kept })
		if err := r.judge.check(left, r.possible); err != nil {
			r.report(fmt.Errorf("%w %s, which keeps %v of what is not synced: %w", errPowerCut, when, kept, err))
		}
	}
}

var errPowerCut = errors.New("a power cut")

func (r *trial) report(err error) {
	if r.problem == nil {
		r.problem = fmt.Errorf("step %d: %w\nfailed calls: %q", r.number, err, r.struck[max(len(r.struck)-3, 0):])
	}
}

func (r *trial) locked(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *trial) ask(s step) (content, error) {
	return r.child.steps.ask(request{Step: s, Dir: filepath.Join(r.root, "data", "raft"), NoSync: r.noSync})
}

// run returns the first problem that it finds.
func (r *trial) run(moves []move, seed uint64) error {
	r.root = filepath.Join(r.judge.dir, "live")
	r.from.files.writeTo(r.root)
	model := r.from.model
	r.disk, r.random, r.possible = newSimulatedDisk(r.root), rand.New(rand.NewPCG(seed, 0)), []content{model}
	defer r.disk.close()
	r.child.trial.Store(r)
	defer r.ask(step{Action: doClose}) //nolint:errcheck // It has been checked by the steps that open the store.

	for number := r.from.number; number < len(moves); number++ {
		next := moves[number](model)
		r.locked(func() {
			r.number, r.call, r.action, r.armed = number, 0, next.Action, true
			if next.Action == doOpen {
				r.latest = checkpoint{number, r.disk.afterPowerCut(func() bool { return true }), model}
			}
		})
		var err error
		model, err = r.take(model, next)
		r.locked(func() {
			if err != nil {
				r.report(err)
			}
			// What a failed sync left unwritten shows once something more has been acknowledged.
			if len(r.struck) > 0 && number <= r.lastStruck+1 {
				r.cutPower(r.cutsAfterFault, "after the step")
			}
			err = r.problem
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// take brings a step to its end, whatever the fault, and returns what the store then holds.
func (r *trial) take(before content, s step) (content, error) {
	after := before.after(s)
	r.locked(func() {
		if len(r.possible) > 0 {
			r.possible = []content{before, after}
		}
	})
	err := r.try(s, before, after)
	var down, struckNow, struckEver bool
	r.locked(func() { down, struckNow, struckEver, r.armed = r.down, !r.armed, len(r.struck) > 0, false })
	if errors.Is(err, errWrongContent) || err != nil && !struckEver {
		return before, err
	}

	switch {
	case down && r.fault == kill:
		return r.restart(s, before, after, err == nil)
	case err != nil && r.fault == failAndGiveUp && struckNow:
		r.locked(func() { r.possible = nil }) // Until the next append, a crash may show the step as done.
		return before, nil
	case err != nil && down:
		if err = r.try(s, before, after); errors.Is(err, errWrongContent) {
			return before, err
		}
	}
	r.locked(func() { r.down = false })
	if err == nil {
		return after, nil
	}
	if s.Action != doOpen {
		common := slices.DeleteFunc(slices.Clone(before.Entries), func(e entrySummary) bool {
			return !slices.Contains(after.Entries, e)
		})
		r.locked(func() { r.readable = common })
		defer r.locked(func() { r.readable = nil })
	}
	if err := r.try(s, before, after); err != nil {
		return before, fmt.Errorf("the retry of %s on a sound disk: %w", s.Action, err)
	}
	return after, nil
}

var errWrongContent = errors.New("the store does not hold what it should")

// try asks for a step once, and checks that it had its whole effect or none.
func (r *trial) try(s step, before, after content) error {
	_, stepErr := r.ask(s)
	want := before
	if stepErr == nil {
		want = after
		r.locked(func() {
			if len(r.possible) > 0 || s.Action == doAppend {
				r.possible = []content{after}
			}
		})
	} else if s.Action == doOpen {
		return stepErr
	}
	failedSnapshot := fmt.Sprintf("data/raft/snapshots/%d-%d-*", s.Term, s.Last)
	if stepErr != nil && s.Action == doSnapshot && r.fault == failOnce && holdsAny(r.root, failedSnapshot) {
		return fmt.Errorf("%w: a snapshot that failed is still on the disk", errWrongContent)
	}
	found, err := r.ask(step{Action: doInspect})
	if err != nil || !found.withoutObsoleteLog().equal(want) {
		return errors.Join(fmt.Errorf("%w after %s: %v; want: %v", errWrongContent, s.Action, found, want), stepErr, err)
	}
	return stepErr
}

// restart opens the store as after kill -9: on the page cache as it was at the chosen call.
func (r *trial) restart(s step, before, after content, acknowledged bool) (content, error) {
	_, _ = r.ask(step{Action: doClose})
	r.locked(func() { r.down = false })
	if _, err := r.ask(step{Action: doOpen}); err != nil {
		return before, fmt.Errorf("the start after a kill: %w", err)
	}
	found, err := r.ask(step{Action: doInspect})
	if err != nil || !found.equal(after) && (acknowledged || !found.equal(before)) {
		return before, errors.Join(fmt.Errorf("after a kill: %v; want: %v", found, after), err)
	}
	// The node will acknowledge what it found without writing it again.
	r.locked(func() {
		r.possible = []content{found}
		r.cutPower(1, "after a kill and a start")
	})
	if found.equal(after) {
		return after, nil
	}
	r.locked(func() { r.possible = []content{before, after} })
	return after, r.try(s, before, after)
}

// judge opens what power cuts leave.
type judge struct {
	dir    string
	seed   maphash.Seed
	opened map[uint64]content
}

// newJudge works in memory if it can: the syncs that matter are simulated, and real ones would take minutes.
func newJudge(t *testing.T) *judge {
	dir, err := os.MkdirTemp("/dev/shm", "logstore")
	if err != nil {
		dir = t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return &judge{must(filepath.EvalSymlinks(dir)), maphash.MakeSeed(), map[uint64]content{}}
}

func (j *judge) check(left image, possible []content) error {
	var key uint64
	for path, data := range left {
		key += maphash.Bytes(j.seed, append([]byte(path), data...))
	}
	found, known := j.opened[key]
	if !known {
		var err error
		if found, err = j.open(left); err != nil {
			return err
		}
		j.opened[key] = found
	}
	if !slices.ContainsFunc(possible, found.equal) {
		return fmt.Errorf("the store holds %v; want one of: %v", found, possible)
	}
	return nil
}

// open returns what an image holds, once it has also taken an append and kept it through another start.
func (j *judge) open(left image) (content, error) {
	dir := filepath.Join(j.dir, "image")
	left.writeTo(dir)
	config := Config{Dir: filepath.Join(dir, "data", "raft"), SegmentSize: smallSegment}
	store, err := Open(config)
	if err != nil {
		return content{}, err
	}
	found, err := readContent(store)
	next := appending(9, 30)(found)
	if err := errors.Join(err, next.runOn(store), store.Close()); err != nil {
		return found, err
	}
	if store, err = Open(config); err != nil {
		return found, err
	}
	again, err := readContent(store)
	if !again.equal(found.after(next)) {
		err = errors.Join(err, fmt.Errorf("after one more append and a start: %v; before: %v", again, found))
	}
	return found, errors.Join(err, store.Close())
}

func never(int, int) bool { return false }

func TestAPowerCutBeforeEachCall(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	r := &trial{child: startChild(t), judge: newJudge(t), chosen: never, cutsPerCall: 6}
	expect(t, r.run(append(slices.Clone(workload), opening), 1), nil)
	t.Logf("calls: %d; different images: %d", len(r.calls), len(r.judge.opened))
}

func TestPowerCutsFindALogThatIsNotSynced(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	r := &trial{child: startChild(t), judge: newJudge(t), chosen: never, cutsPerCall: 1, noSync: true}
	expect(t, r.run(workload, 1), errPowerCut)
}

func TestEachCallFailsOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	child, judge := startChild(t), newJudge(t)
	sound := &trial{child: child, judge: judge, chosen: never}
	expect(t, sound.run(workload, 0), nil)
	struck := 0
	for i, place := range sound.calls {
		// After the fault come the workload's next two steps, and a start.
		moves := append(slices.Clone(workload[:min(place.step+3, len(workload))]), opening)
		chosen := func(step, call int) bool { return step == place.step && call == place.call }
		r := &trial{child: child, judge: judge, from: place.from, chosen: chosen, cutsAfterFault: 1}
		expect(t, r.run(moves, uint64(i)), nil)
		struck += len(r.struck)

		// A change whose sync failed may be on the disk all the same. If it is not tried again, it must be undone.
		if place.op == diskfault.Sync && (place.action == doAppend || place.action == doDelete) {
			moves = append(slices.Clone(workload[:place.step+1]), appending(8, 70))
			r = &trial{child: child, judge: judge, from: place.from, chosen: chosen, cutsAfterFault: 3, fault: failAndGiveUp}
			expect(t, r.run(moves, uint64(i)), nil)
		}
	}
	t.Logf("calls: %d; struck: %d; different images: %d", len(sound.calls), struck, len(judge.opened))
	// The list of segments holds times of varying length, so bolt now and then writes a page less than it did before.
	if struck <= len(sound.calls)*9/10 {
		t.Fatal("too few of the calls were made again")
	}
}

// Each trial here strikes every step, at its first call in one trial, at its second in the next, and so on.
// So faults also strike the recovery from earlier ones.
func TestAFaultInEveryStep(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	for name, fault := range map[string]fault{"outage": outage, "kill": kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			child, judge := startChild(t), newJudge(t)
			moves := workload
			for call := 0; ; call++ {
				r := &trial{
					child: child, judge: judge, fault: fault, cutsPerCall: 0.01, cutsAfterFault: 0.2,
					chosen: func(_, c int) bool { return c == call },
				}
				expect(t, r.run(moves, uint64(call)), nil)
				// The next trial ends soon after the last step that this one could strike.
				moves = moves[:min(len(moves), r.lastStruck+3)]
				if len(r.struck) == 0 {
					break
				}
			}
			t.Logf("different images: %d", len(judge.opened))
		})
	}
}
