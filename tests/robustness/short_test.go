//go:build linux

package robustness

import (
	"math/rand/v2"
	"testing"

	"github.com/keelson-config/keelson/tests/harness"
	"github.com/keelson-config/keelson/tests/robustness/history"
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

// TestEveryFault strikes two clusters, which have all engines between them, with each fault once.
func TestEveryFault(t *testing.T) {
	for i, engines := range [][voters]string{
		{"leveldb", "plugin:ristretto", "plugin:leveldb"},
		{"rocksdb", "plugin:rocksdb", "ristretto"},
	} {
		t.Run(engines[0], func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, harness.Binary(t), rand.New(rand.NewPCG(*seed, uint64(i))), engines)
			for _, next := range c.random.Perm(len(faults)) {
				if f := faults[next]; canMount || !f.mounts {
					c.playUntilItTakesEffect(f)
				}
			}
			report(t, c.audit())
			if !canMount {
				t.Skip("all but two full disks passed; those need user namespaces, to mount a tmpfs")
			}
		})
	}
}

// Only a linked engine can take its node down with it, and TestEveryFault may pick another.
func TestLinkedRocksDBOutlivesAFullDisk(t *testing.T) {
	if !canMount {
		t.Skip("needs user namespaces, to mount a tmpfs")
	}
	t.Parallel()
	c := newCluster(t, harness.Binary(t), rand.New(rand.NewPCG(*seed, 0)), [voters]string{"rocksdb", "ristretto", "ristretto"})
	c.playUntilItTakesEffect(fault{name: "full disk under RocksDB", inject: (*round).fillEngineDisk})
}

func (c *cluster) playUntilItTakesEffect(f fault) {
	const attempts = 6
	for range attempts {
		played := c.play(f)
		if report(c.t, played.violations); played.tookEffect {
			return
		}
	}
	c.t.Fatalf("%q had no effect in %d attempts", f.name, attempts)
}
