package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/membership"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// A worker that has died stays listed until its lease runs out, so a job keeps
// trying to start for longer than that.
const startPatience = 3 * membership.DefaultLease

// schedule runs the oldest job that has its workers, one at a time, until ctx ends.
func (c *coordinator) schedule(ctx context.Context, q *queue) error {
	for ctx.Err() == nil {
		live, changed := q.liveWorkers()
		var next *entry
		for _, e := range q.entries() {
			j := q.record(e).GetJob()
			if _, waiting := eligible(j.GetSpec(), j.GetPlacement(), live); waiting != "" {
				q.note(e, func() { e.waiting = waiting })
			} else if next == nil {
				next = e
			} else {
				q.note(e, func() { e.waiting = "" })
			}
		}
		if next != nil {
			c.run(ctx, q, next)
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// errWait sends a job back to the queue.
var errWait = errors.New("the job's workers have gone")

// run makes an attempt at a job and records how it ended.
func (c *coordinator) run(ctx context.Context, q *queue, e *entry) {
	attemptCtx, stop := context.WithCancel(ctx)
	defer stop()
	q.note(e, func() { e.stop = stop })
	outcome, parts, err := c.attempt(attemptCtx, q, e)
	if ctx.Err() != nil {
		return // the next leader takes the job over
	}

	record, recordErr := q.update(e, func(record *storev1.JobRecord) {
		j := record.GetJob()
		if errors.Is(err, errWait) {
			j.State = geospecv1.JobState_JOB_STATE_QUEUED
			return
		}
		if err == nil {
			outcome.Result.Run.JobId = e.id
			j.Result, j.Arrays, record.Parts = outcome.Result, outcome.Arrays, parts
			err = job.Shortfall(outcome.Result)
		}
		if j.State = geospecv1.JobState_JOB_STATE_SUCCEEDED; err != nil {
			j.State, j.Reason, j.BadInput = geospecv1.JobState_JOB_STATE_FAILED, dataset.Printable(err.Error()), fault.IsInput(err)
		}
	})
	if recordErr != nil {
		return
	}
	c.log.Info("job changed", "job", e.id, "state", record.GetJob().GetState(), "reason", record.GetJob().GetReason())
	if record.GetJob().GetResult() == nil {
		if err := c.store.DeleteJob(ctx, e.id); err != nil {
			c.log.Warn("removing unfinished arrays", "job", e.id, "error", err)
		}
	}
}

// attempt also returns the first row of each part of the outcome's arrays.
func (c *coordinator) attempt(ctx context.Context, q *queue, e *entry) (outcome job.Outcome, parts []uint32, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	j := q.record(e).GetJob()
	if j.GetSpec().GetNumerics() != engine.Numerics {
		return outcome, nil, errors.New("the job was queued by a release with other numerics: submit it again")
	}
	plan, err := job.Restore(ctx, j.GetSpec(), c.store.Dataset)
	if err != nil {
		return outcome, nil, err
	}
	g, err := c.assemble(ctx, q, e, plan)
	if err != nil {
		return outcome, nil, err
	}
	defer g.close()
	go g.watchLeases(q)

	outcome, err = plan.Run(g.ctx, g, !j.GetPlacement().GetDiscardArrays(), func(p *geospecv1.Progress) {
		q.note(e, func() { e.progress = p })
	})
	for _, run := range g.layout.Runs() {
		parts = append(parts, uint32(run.First))
	}
	return outcome, parts, err
}

// assemble opens a session on each of the job's workers, under a new epoch.
func (c *coordinator) assemble(ctx context.Context, q *queue, e *entry, plan *job.Plan) (*gang, error) {
	placement := q.record(e).GetJob().GetPlacement()
	for start := time.Now(); ; {
		live, _ := q.liveWorkers()
		workers, waiting := eligible(plan.Spec, placement, live)
		if waiting != "" {
			return nil, errWait
		}
		workers, err := fit(plan, placement, workers)
		if err != nil {
			return nil, err
		}
		record, err := q.update(e, func(record *storev1.JobRecord) {
			record.Epoch++
			record.Job.State, record.Job.StartTime = geospecv1.JobState_JOB_STATE_RUNNING, timestamppb.Now()
		})
		if err != nil {
			return nil, err
		}
		if ended(record.GetJob()) {
			return nil, context.Canceled
		}
		g, err := openGang(ctx, c.config.Transport, q.cluster, record, plan.Layout(len(workers)), workers)
		if !errors.Is(err, errLost) || time.Since(start) > startPatience {
			return g, err
		}
		q.note(e, func() { e.waiting = "a listed worker does not answer: waiting for it, or for its lease to run out" })
		if !membership.Pause(ctx) {
			return nil, context.Cause(ctx)
		}
	}
}

// watchLeases fails the attempt when a worker that still holds its connection
// stops renewing its lease.
func (g *gang) watchLeases(q *queue) {
	for {
		live, changed := q.liveWorkers()
		for _, m := range g.members {
			if !slices.ContainsFunc(live, func(w *geospecv1.Worker) bool { return w.GetId() == m.GetId() }) {
				g.fail(m.lost("it stopped renewing its lease in etcd"))
			}
		}
		select {
		case <-changed:
		case <-g.ctx.Done():
			return
		}
	}
}
