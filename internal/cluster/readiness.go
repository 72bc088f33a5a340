package cluster

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/geospec/geospec/internal/cluster/membership"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// readiness tells whether a cluster can run a job: its coordinator serves, and it has a worker.
type readiness struct {
	tell func(bool)

	mu               sync.Mutex
	serving, staffed bool
}

func (r *readiness) set(condition *bool, holds bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*condition = holds
	r.tell(r.serving && r.staffed)
}

func (r *readiness) setServing(serving bool) { r.set(&r.serving, serving) }

// followWorkers keeps r up to date until Close. The workers have just been seen listed.
func (c *Cluster) followWorkers(ctx context.Context, r *readiness, count int, log *slog.Logger) {
	r.set(&r.staffed, count > 0)
	c.runRoles(ctx, 1, func(ctx context.Context) error {
		membership.Watch(ctx, c.client, log, func(workers []*geospecv1.Worker) {
			r.set(&r.staffed, slices.ContainsFunc(workers, func(w *geospecv1.Worker) bool { return !w.GetLeaving() }))
		})
		return nil
	})
}
