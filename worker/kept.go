package worker

import (
	"slices"
	"time"

	"github.com/geospec/geospec/internal/job"
)

// keptGraph is this worker's shards of a finished job's graph, which wait for the next job
// on the same source. Like all that follows, it is guarded by the holdings' lock.
type keptGraph struct {
	key    string
	held   *holding
	expiry *time.Timer
}

// keep takes over a holding's shards, in place of any others under the key.
func (h *holdings) keep(key string, held *holding) {
	h.take(key)
	k := &keptGraph{key: key, held: newHolding()}
	k.held.graph, k.held.owned, k.held.bytes = held.graph, held.owned, held.bytes
	k.expiry = time.AfterFunc(job.KeepGraph, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if slices.Contains(h.kept, k) {
			h.drop(key)
		}
	})
	h.kept = append(h.kept, k)
}

// take returns a kept graph, or nil. It is then no longer kept, since an engine changes the
// holding that it uses.
func (h *holdings) take(key string) *holding {
	i := slices.IndexFunc(h.kept, func(k *keptGraph) bool { return k.key == key })
	if i < 0 {
		return nil
	}
	k := h.kept[i]
	h.kept = slices.Delete(h.kept, i, i+1)
	k.expiry.Stop()
	return k.held
}

func (h *holdings) drop(key string) {
	h.take(key)
	h.trim.Reset(trimAfter)
}

// dropBeside drops the graphs that do not fit beside the bytes promised to jobs, the least
// recently used first.
func (h *holdings) dropBeside(promised uint64) {
	for len(h.kept) > 0 && job.ProcessBytes+promised+h.keptBytes() > h.memory {
		h.drop(h.kept[0].key)
	}
}

func (h *holdings) keptBytes() (bytes uint64) {
	for _, k := range h.kept {
		bytes += k.held.bytes
	}
	return bytes
}
