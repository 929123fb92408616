package servecmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// gcHeadroom is the least garbage that a collection is worth running for. A node with few
	// documents has a heap of a few megabytes, and under load would collect many times a second.
	gcHeadroom = 32 << 20
	// gcPercent is for a large heap. That is mostly text, which is cheap to mark.
	gcPercent = 50
	// gcQuiet without a collection ends a burst, and the memory that it needed is given back.
	gcQuiet = 3 * time.Second
)

// paceCollector adjusts the collector after each of its runs, unless the operator has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		afterCollection(time.AfterFunc(gcQuiet, releaseSpare))
	}
}

func afterCollection(quiet *time.Timer) {
	live, _ := heapSizes()
	// The runtime counts a heap as 4 MiB at least.
	debug.SetGCPercent(int(max(gcPercent, 100*gcHeadroom/max(live, 4<<20))))
	quiet.Reset(gcQuiet)
	runtime.AddCleanup(new([32]byte), afterCollection, quiet)
}

func releaseSpare() {
	if live, held := heapSizes(); held > live+max(gcHeadroom/2, live/4) {
		debug.FreeOSMemory()
	}
}

// heapSizes returns what the last collection found in use, and what the heap keeps from the system.
func heapSizes() (live, held uint64) {
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(sizes)
	return sizes[0].Value.Uint64(), sizes[1].Value.Uint64() + sizes[2].Value.Uint64()
}
