//go:build linux && soak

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

	"github.com/keelson-config/keelson/tests/harness"
)

var (
	wantedFaults     = flag.Int("faults", 500, "the soak runs until this many faults have taken effect")
	wantedOperations = flag.Int("operations", 1_000_000, "and until this many operations have been checked")
	clustersAtOnce   = flag.Int("clusters", 3, "clusters that run side by side, as each spends much of its time waiting")
	onlyFaults       = flag.String("only", "", "inject only the faults whose names contain this")
)

// roundsPerCluster bounds the history that nodes carry in their snapshots, and the checker in its memory.
const roundsPerCluster = 20

func TestSoak(t *testing.T) {
	var deck []fault
	for _, f := range faults {
		if strings.Contains(f.name, *onlyFaults) && (canMount || !f.mounts) {
			deck = append(deck, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	if deck == nil {
		t.Fatalf("no fault that can run here has %q in its name", *onlyFaults)
	}
	harness.NeedRocksDB(t)
	fmt.Printf("seed %d\n", *seed)
	sum := &totals{began: time.Now(), injected: map[string]int{}, effective: map[string]int{}, engines: map[string]int{}}
	var clusters atomic.Uint64
	var running sync.WaitGroup
	for range *clustersAtOnce {
		running.Go(func() {
			for !sum.enough() && !t.Failed() {
				number := clusters.Add(1)
				if ran := false; t.Run(fmt.Sprint(number), func(t *testing.T) { ran = true; soak(t, number, deck, sum) }) && !ran && number > 1000 {
					return // -run has picked out another cluster
				}
			}
		})
	}
	running.Wait()
	sum.print()
}

// soak plays rounds on one new cluster. The seed and its number decide its engines and faults.
func soak(t *testing.T, number uint64, deck []fault, sum *totals) {
	random := rand.New(rand.NewPCG(*seed, number))
	engines := [voters]string{
		pick(random, "leveldb", "rocksdb", "ristretto"),
		pick(random, "plugin:leveldb", "plugin:rocksdb", "plugin:ristretto"),
		pick(random, "leveldb", "rocksdb", "plugin:leveldb", "plugin:rocksdb"),
	}
	var plan [roundsPerCluster]fault
	for i := range plan {
		plan[i] = pick(random, deck...)
	}
	c := newCluster(t, harness.Binary(t), random, engines)
	// A round has three phases, and clients go on working while it waits.
	c.phase = max(c.phase, int64(*wantedOperations / *wantedFaults / 4))
	for _, f := range plan {
		played := c.play(f)
		report(t, played.violations)
		if sum.add(f, engines, played); sum.enough() {
			break
		}
	}
	report(t, c.audit())
}

type totals struct {
	mu    sync.Mutex
	began time.Time
	counts
	faults, rounds               int
	injected, effective, engines map[string]int
}

func (s *totals) enough() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.faults >= *wantedFaults && s.operations >= *wantedOperations
}

func (s *totals) add(f fault, engines [voters]string, played result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.injected[f.name]++; played.tookEffect {
		s.effective[f.name]++
		s.faults++
	}
	for _, engine := range slices.Compact(slices.Sorted(slices.Values(engines[:]))) {
		s.engines[engine]++
	}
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
	fmt.Printf("\n%-32s %8s %12s\n", "Fault", "Injected", "Took effect")
	for _, f := range faults {
		fmt.Printf("%-32s %8d %12d\n", f.name, s.injected[f.name], s.effective[f.name])
	}
	fmt.Printf("%-32s %8d %12d\n\n", "all", s.rounds, s.faults)
	fmt.Printf("%d answered operations checked, %d of them acknowledged writes\n", s.operations, s.acknowledged)
	fmt.Printf("%d writes refused, %d of unknown outcome\n", s.refused, s.unknown)
	fmt.Printf("%d watch updates, %d local reads\n", s.updates, s.localReads)
	fmt.Printf("rounds by engine: %v\nseed %d, %v\n", s.engines, *seed, time.Since(s.began).Round(time.Second))
}
