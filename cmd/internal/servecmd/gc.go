package servecmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// gcHeadroom is the least garbage that a collection is worth running for. A node with few
// documents has a heap of a few megabytes, and under load would collect many times a second.
const gcHeadroom = 32 << 20

// paceCollector adjusts the collector after each of its runs, unless the operator has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	// The runtime counts a heap as 4 MiB at least.
	debug.SetGCPercent(int(max(100, 100*gcHeadroom/max(live[0].Value.Uint64(), 4<<20))))
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
