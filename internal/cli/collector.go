package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A large job's heap is a few huge arrays without pointers. Collecting it is cheap,
// and letting it double, as Go does by default, would halve the largest job. A small
// heap gets a fixed allowance instead, or the collector would never rest.
const (
	leastGrowthPercent = 20
	allowanceBytes     = 32 << 20
	smallestHeapBytes  = 4 << 20
)

// paceCollector sets how far the heap may grow, now and after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastGrowthPercent, int(100*allowanceBytes/max(live[0].Value.Uint64(), smallestHeapBytes))))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
