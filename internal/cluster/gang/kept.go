package gang

import (
	"context"
	"time"

	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// Kept is a graph that one job leaves to the next. The zero value is none.
type Kept struct {
	Key     string
	Workers []*geospecv1.Worker

	figures *storev1.Loaded // which only building all of it gives
	seconds float64         // that this took
}

// Leaves describes the graph of a job that has run to its result.
func (j *Job) Leaves(key string) Kept {
	return Kept{Key: key, Workers: j.run.workers, figures: j.run.graph, seconds: j.run.rebuilding()}
}

// Release frees what the workers hold of a job that has ended, but for a graph to keep.
func (j *Job) Release(ctx context.Context, keep Kept) {
	if j.run != nil {
		j.run.roster.release(ctx, j.run.attemptID(), keep)
	}
}

// rebuilding returns the seconds that building the graph again would take.
func (r *run) rebuilding() float64 { return max(r.building, r.Inherits.seconds) }

// handOver is the whole of an attempt that has donors. They own no shards, so all that they
// hold goes to the first so many members, on which the next attempt runs.
func (m *machine) handOver(takers int, bytes uint64) error {
	start := time.Now()
	held, err := m.open(takers, bytes)
	if err != nil {
		return err
	}
	if err := m.deal(takers, held); err != nil {
		return err
	}
	if _, err := m.broadcast(&workerv1.SessionRequest{Request: &workerv1.SessionRequest_HandOver{HandOver: &workerv1.HandOver{}}}); err != nil {
		return err
	}
	if !m.loaded {
		m.building += time.Since(start).Seconds()
	}
	return errMove
}
