package servecmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// The headroom is how many bytes the heap may grow by between collections. It doubles while
	// the collector uses more than busyShare of a core, and halves when it uses under a quarter of that.
	minHeadroom = 32 << 20
	maxHeadroom = 128 << 20
	busyShare   = 0.02
	// minPercent is the lowest GOGC, which a large heap gets. Such a heap is mostly text, which is cheap to mark.
	minPercent = 50

	// A node that allocates less than quietBytes in quietTime gives back the memory that it no longer needs.
	quietTime  = 750 * time.Millisecond
	quietBytes = 256 << 10
)

// paceCollector adjusts the collector after each of its runs, unless the operator has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	go releaseWhenQuiet()
	go func() {
		headroom := float64(minHeadroom)
		for before := readHeap(); ; {
			// The runtime counts a heap as 4 MiB at least.
			debug.SetGCPercent(int(max(minPercent, 100*headroom/max(before.live+before.stacks, 4<<20))))
			// The cleanup of an unreachable object runs after the next collection.
			collected := make(chan struct{})
			runtime.AddCleanup(new([32]byte), func(c chan struct{}) { close(c) }, collected)
			<-collected
			now := readHeap()
			share := (now.collecting - before.collecting) / now.time.Sub(before.time).Seconds()
			switch {
			case share > busyShare:
				headroom = min(2*headroom, maxHeadroom)
			case share < busyShare/4:
				headroom = max(headroom/2, minHeadroom)
			}
			before = now
		}
	}()
}

func releaseWhenQuiet() {
	var before, released heapStats
	for range time.Tick(quietTime) {
		now := readHeap()
		// Some of what a heap holds can never be given back, so only growth since the last time counts.
		if now.allocated-before.allocated < quietBytes && now.held > released.held+max(2<<20, now.live/4) {
			debug.FreeOSMemory()
			now = readHeap()
			released = now
		}
		before, released.held = now, min(released.held, now.held)
	}
}

// heapStats has sizes in bytes. held is what objects and free spans take from the system.
// collecting is the processor time that all collections have taken, in seconds.
type heapStats struct {
	time                                      time.Time
	live, stacks, held, allocated, collecting float64
}

func readHeap() heapStats {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/cpu/classes/gc/total:cpu-seconds"},
	}
	metrics.Read(samples)
	size := func(i int) float64 { return float64(samples[i].Value.Uint64()) }
	return heapStats{time.Now(), size(0), size(1), size(2) + size(3), size(4), samples[5].Value.Float64()}
}
