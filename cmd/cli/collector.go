package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"example.com/callscript/engine"
)

// tuneCollector trades memory for processor time, as only a binary may. Runs
// make much short-lived garbage over a small heap, so the heap may grow by
// headroom between collections. GOGC and GOMEMLIMIT still have the last word.
func tuneCollector(limits engine.Limits) {
	if os.Getenv("GOGC") == "" {
		keepHeadroom(struct{}{})
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(limits.Memory + max(limits.Memory/4, 64<<20)))
	}
}

// keepHeadroom sets the collector's target, and runs again after each collection.
func keepHeadroom(struct{}) {
	const headroom, smallestHeap = 64 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100, 100*headroom/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new(*int), keepHeadroom, struct{}{})
}
