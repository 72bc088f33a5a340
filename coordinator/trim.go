package coordinator

import (
	"context"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"time"
)

// A process is idle when it allocates less than idleBytes in a second, and has something
// to give back when it has allocated trimBytes since it last did.
const (
	idleBytes = 256 << 10
	trimBytes = 1 << 20
)

// trimWhenIdle returns freed memory to the system after each burst of work, until ctx
// ends. Go would keep it for as long as the process stayed too quiet to collect.
func trimWhenIdle(ctx context.Context) {
	allocated := []runtimemetrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var before, trimmed uint64
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		runtimemetrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-before < idleBytes && now-trimmed > trimBytes {
			debug.FreeOSMemory()
			debug.FreeOSMemory() // buffer pools let go only in the second collection
			trimmed = now
		}
		before = now
	}
}
