//go:build linux && (amd64 || arm64) && soak

package robustness

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

var (
	wantedFaults     = flag.Int("faults", 1000, "the soak runs until this many faults have taken effect")
	wantedOperations = flag.Int("operations", 1_000_000, "and until this many operations have been checked")
	clustersAtOnce   = flag.Int("clusters", 4, "clusters that run side by side, as each spends much of its time waiting")
	onlyFaults       = flag.String("only", "", "inject only the faults whose names contain this")
	commit           = flag.String("commit", "", "soak the keelson of this Git commit, without RocksDB")
)

// roundsPerCluster bounds the history that nodes carry in their snapshots, and the checker in its memory.
const roundsPerCluster = 20

func TestSoak(t *testing.T) {
	if deck(5) == nil {
		t.Fatalf("no fault that can run here has %q in its name", *onlyFaults)
	}
	var b build
	if *commit != "" {
		b = buildAt(t, *commit)
	} else {
		b = currentBuild(t)
		harness.NeedRocksDB(t)
	}
	fmt.Printf("seed %d\n", *seed)
	sum := &totals{
		began: time.Now(), spent: map[string]time.Duration{},
		injected: map[string]int{}, effective: map[string]int{}, engines: map[string]int{},
	}
	var clusters atomic.Uint64
	var running sync.WaitGroup
	for range *clustersAtOnce {
		running.Go(func() {
			for !sum.enough() && !t.Failed() {
				number := clusters.Add(1)
				if ran := false; t.Run(fmt.Sprint(number), func(t *testing.T) { ran = true; soak(t, number, b, sum) }) && !ran && number > 1000 {
					return // -run has picked out another cluster
				}
			}
		})
	}
	running.Wait()
	sum.print()
}

// deck has each fault that can strike so many voters, as often as its weight says.
func deck(voters int) (cards []fault) {
	for _, f := range faults {
		if strings.Contains(f.name, *onlyFaults) && f.fits(voters) {
			cards = append(cards, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	return cards
}

// chooseStorage gives any cluster a plugin, a durable engine, and both the smallest segments and the default ones.
func chooseStorage(random *rand.Rand, voters int) []storage {
	durable := func() string {
		if *commit != "" {
			return "leveldb"
		}
		return pick(random, "leveldb", "rocksdb")
	}
	engine := func() string { return pick(random, durable(), durable(), "ristretto") }
	engines := []string{engine(), "plugin:" + engine(), pick(random, "", "plugin:") + durable(), engine(), engine()}
	sizes := []string{"", smallestSegment, "64KiB", smallestSegment, "16KiB"}
	chosen := make([]storage, voters)
	for slot, size := range random.Perm(voters) {
		chosen[slot] = storage{engines[slot], sizes[size]}
	}
	return chosen
}

// soak plays rounds on one new cluster. The seed and its number decide its storage and faults.
func soak(t *testing.T, number uint64, b build, sum *totals) {
	random := rand.New(rand.NewPCG(*seed, number))
	size := 3
	if number%3 == 0 || deck(size) == nil {
		size = 5
	}
	voters := chooseStorage(random, size)
	var plan [roundsPerCluster]fault
	for i := range plan {
		plan[i] = pick(random, deck(size)...)
	}
	c := newCluster(t, b, random, voters...)
	// A round has three phases, and clients go on working while it waits.
	c.phase = max(c.phase, int64(*wantedOperations / *wantedFaults / 4))
	for _, f := range plan {
		played := c.play(f)
		report(t, played.violations)
		if sum.add(f, voters, played); sum.enough() {
			break
		}
	}
	report(t, c.audit())
}

type totals struct {
	mu    sync.Mutex
	began time.Time
	counts
	faults, rounds, roundsOnFive int
	spent                        map[string]time.Duration
	injected, effective, engines map[string]int
}

func (s *totals) enough() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.faults >= *wantedFaults && s.operations >= *wantedOperations
}

func (s *totals) add(f fault, voters []storage, played result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.injected[f.name]++; played.tookEffect {
		s.effective[f.name]++
		s.faults++
	}
	engines := map[string]bool{}
	for _, voter := range voters {
		engines[voter.engine] = true
	}
	for engine := range engines {
		s.engines[engine]++
	}
	if len(voters) == 5 {
		s.roundsOnFive++
	}
	s.spent[f.name] += played.took
	s.operations += played.operations
	s.acknowledged += played.acknowledged
	s.refused += played.refused
	s.unknown += played.unknown
	s.updates += played.updates
	s.localReads += played.localReads
	if s.rounds++; s.rounds%10 == 0 {
		fmt.Printf("%7v  %d of %d faults, %d of %d operations\n", time.Since(s.began).Round(time.Second), s.faults, *wantedFaults, s.operations, *wantedOperations)
	}
}

func (s *totals) print() {
	fmt.Printf("\n%-36s %8s %12s %8s\n", "Fault", "Injected", "Took effect", "Seconds")
	for _, f := range faults {
		if !strings.Contains(f.name, *onlyFaults) {
			continue
		}
		fmt.Printf("%-36s %8d %12d %8.0f\n", f.name, s.injected[f.name], s.effective[f.name], s.spent[f.name].Seconds())
	}
	fmt.Printf("%-36s %8d %12d\n\n", "all", s.rounds, s.faults)
	fmt.Printf("%d answered operations checked, %d of them acknowledged writes\n", s.operations, s.acknowledged)
	fmt.Printf("%d writes refused, %d of unknown outcome\n", s.refused, s.unknown)
	fmt.Printf("%d watch updates, %d local reads\n", s.updates, s.localReads)
	fmt.Printf("%d rounds on five nodes\n", s.roundsOnFive)
	fmt.Printf("rounds by engine: %v\nseed %d, %v\n", s.engines, *seed, time.Since(s.began).Round(time.Second))
}
