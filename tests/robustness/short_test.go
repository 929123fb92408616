//go:build linux && (amd64 || arm64)

package robustness

import (
	"math/rand/v2"
	"testing"

	"github.com/keelson-config/keelson/tests/robustness/internal/history"
)

func report(t *testing.T, violations []history.Violation) {
	t.Helper()
	for _, violation := range violations[:min(len(violations), 10)] {
		t.Error(violation)
	}
	if t.Failed() {
		t.Fatalf("%d violations; repeat with -seed %d", len(violations), *seed)
	}
}

// TestEveryFault deals the faults out to a cluster of five and one of three, which have all engines between them.
// Those whose course depends on the cluster strike both.
func TestEveryFault(t *testing.T) {
	var onFive, onThree []fault
	for turn, next := range rand.New(rand.NewPCG(*seed, 0)).Perm(len(faults)) {
		switch f := faults[next]; {
		case !f.runsHere():
		case f.varies:
			onFive, onThree = append(onFive, f), append(onThree, f)
		case f.five || turn%2 == 0:
			onFive = append(onFive, f)
		default:
			onThree = append(onThree, f)
		}
	}
	strike := func(plan []fault, voters ...storage) func(*testing.T) {
		return func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, currentBuild(t), rand.New(rand.NewPCG(*seed, uint64(len(voters)))), voters...)
			for _, f := range plan {
				c.playUntilItTakesEffect(f)
			}
			report(t, c.audit())
			if !canMount || !canTrap() {
				t.Skipf("passed without some disk faults; user namespaces: %t, seccomp notifications: %t", canMount, canTrap())
			}
		}
	}
	t.Run("five", strike(onFive, storage{"leveldb", ""}, storage{"plugin:ristretto", smallestSegment},
		storage{"plugin:leveldb", "64KiB"}, storage{"leveldb", smallestSegment}, storage{"ristretto", "16KiB"}))
	t.Run("three", strike(onThree,
		storage{"rocksdb", smallestSegment}, storage{"plugin:rocksdb", ""}, storage{"ristretto", "64KiB"}))
}

// Only a linked engine can take its node down with it, and TestEveryFault may pick another.
func TestLinkedRocksDBOutlivesAFullDisk(t *testing.T) {
	if !canMount {
		t.Skip("needs user namespaces, to mount a tmpfs")
	}
	t.Parallel()
	c := newCluster(t, currentBuild(t), rand.New(rand.NewPCG(*seed, 0)),
		storage{engine: "rocksdb"}, storage{engine: "ristretto"}, storage{engine: "ristretto"})
	c.playUntilItTakesEffect(fault{name: "full disk under RocksDB", inject: (*round).fillEngineDisk})
}

func (c *cluster) playUntilItTakesEffect(f fault) {
	const attempts = 10
	for range attempts {
		played := c.play(f)
		if report(c.t, played.violations); played.tookEffect {
			return
		}
	}
	c.t.Fatalf("%q had no effect in %d attempts", f.name, attempts)
}
