package coordinator

import (
	"context"
	"time"

	"github.com/geospec/geospec/internal/cluster/gang"
	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// keptGraph is a graph that a finished job has left on its workers. They may drop it at any
// time, and the job that comes for it finds that out.
type keptGraph struct {
	gang.Kept
	ids      []string      // of the workers
	released chan struct{} // closes once that job has left them
}

// list makes a graph known to the jobs that follow, until one takes it or it has been idle too long.
func (s *scheduler) list(kept gang.Kept) *keptGraph {
	k := &keptGraph{Kept: kept, ids: wire.Map(kept.Workers, (*geospecv1.Worker).GetId), released: make(chan struct{})}
	s.change(func() { s.kept[k.Key] = k })
	time.AfterFunc(job.KeepGraph, func() { s.unlist(k) })
	return k
}

func (s *scheduler) unlist(k *keptGraph) {
	s.change(func() {
		if s.kept[k.Key] == k {
			delete(s.kept, k.Key)
		}
	})
}

// awaitRelease returns a kept graph once its last job has left the workers, or nil.
func (s *scheduler) awaitRelease(ctx context.Context, key string) *keptGraph {
	s.mu.Lock()
	k := s.kept[key]
	s.mu.Unlock()
	if k == nil {
		return nil
	}
	select {
	case <-k.released:
		return k
	case <-ctx.Done():
		return nil
	}
}

// seekGraph points the claim of a job that has not begun at the workers that keep its graph.
// The caller holds the scheduler's mu.
func (t *tenant) seekGraph() {
	if t.seeks == "" {
		return
	}
	t.claim.Holders, t.claim.Built = nil, false
	if k := t.s.kept[t.seeks]; k != nil {
		t.claim.Holders, t.claim.Built = k.ids, true
	}
}

// inherit gives a job that is about to begin the kept graph that it seeks, if no other job
// has come first.
func (t *tenant) inherit(ctx context.Context) (kept gang.Kept) {
	if t.seeks == "" {
		return kept
	}
	k := t.s.awaitRelease(ctx, t.seeks)
	t.s.change(func() {
		if k != nil && t.s.kept[t.seeks] == k {
			kept, t.claim.Holders, t.claim.Built = k.Kept, k.ids, true
			delete(t.s.kept, t.seeks)
		} else {
			t.claim.Holders, t.claim.Built = nil, false
		}
		t.seeks = ""
	})
	return kept
}
