package servecmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// The headroom is the garbage that a collection is worth running for. It doubles while
	// collecting takes over busyShare of a core, and halves when it takes far less.
	leastHeadroom = 32 << 20
	mostHeadroom  = 128 << 20
	busyShare     = 0.02
	// leastPercent is for a large heap. That is mostly text, which is cheap to mark.
	leastPercent = 50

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
		headroom := float64(leastHeadroom)
		for before := readHeap(); ; {
			// The runtime counts a heap as 4 MiB at least.
			debug.SetGCPercent(int(max(leastPercent, 100*headroom/max(before.live+before.stacks, 4<<20))))
			collected := make(chan struct{})
			runtime.AddCleanup(new([32]byte), func(c chan struct{}) { close(c) }, collected)
			<-collected
			now := readHeap()
			switch share := (now.collecting - before.collecting) / now.time.Sub(before.time).Seconds(); {
			case share > busyShare:
				headroom = min(2*headroom, mostHeadroom)
			case share < busyShare/4:
				headroom = max(headroom/2, leastHeadroom)
			}
			before = now
		}
	}()
}

func releaseWhenQuiet() {
	var before, released heap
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

// heap has sizes in bytes. collecting is the processor time that all collections have taken, in seconds.
type heap struct {
	time                                      time.Time
	live, stacks, held, allocated, collecting float64
}

func readHeap() heap {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/cpu/classes/gc/total:cpu-seconds"},
	}
	metrics.Read(samples)
	size := func(i int) float64 { return float64(samples[i].Value.Uint64()) }
	return heap{time.Now(), size(0), size(1), size(2) + size(3), size(4), samples[5].Value.Float64()}
}
