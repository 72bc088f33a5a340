package cli

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// A large job's heap is a few huge arrays without pointers. Collecting it is cheap,
// and letting it double, as Go does by default, would halve the largest job. A small
// heap gets a fixed allowance instead, or the collector would never rest.
const (
	leastGrowthPercent = 20
	allowanceBytes     = 32 << 20
	smallestHeapBytes  = 4 << 20
)

// A coordinator's heap is many small objects. The further it swells in a burst of jobs, the
// more half-empty pages and bookkeeping it keeps for good.
const coordinatorAllowanceBytes = 2 << 20

var coordinating atomic.Bool // the process is a coordinator and nothing else

// paceCollector sets how far the heap may grow, now and after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	allowance := uint64(allowanceBytes)
	if coordinating.Load() {
		allowance = coordinatorAllowanceBytes
	}
	debug.SetGCPercent(max(leastGrowthPercent, int(100*allowance/max(live[0].Value.Uint64(), smallestHeapBytes))))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// containerPercent is the heap's part of a container's memory. The rest is for the
// program's text and for the kernel's socket buffers, which the container pays for.
const containerPercent = 90

// limitHeap lowers Go's memory limit, which does not follow a container's by itself,
// and returns the limit in force.
func limitHeap(containerLimit memlimit.Provider) uint64 {
	limit := uint64(debug.SetMemoryLimit(-1)) // GOMEMLIMIT, or no limit
	if container, err := containerLimit(); err == nil && container < math.MaxInt64 {
		limit = min(limit, container/100*containerPercent)
		debug.SetMemoryLimit(int64(limit))
	}
	return limit
}
