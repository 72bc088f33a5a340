package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/geospec/geospec/internal/cluster/admission"
	"github.com/geospec/geospec/internal/cluster/gang"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// requeueAfter is how long a job that has no workers still counts as running.
const requeueAfter = time.Second

// tenant is one job under one leader, as a [gang.Host].
type tenant struct {
	s     *scheduler
	entry *entry
	job   *gang.Job
	key   string // of its graph, if that may be kept

	// Guarded by the scheduler's mu.
	claim   admission.Claim
	seeks   string // the key of a kept graph, until the job begins; only run sets it
	offered signal
}

func newTenant(s *scheduler, e *entry) *tenant {
	t := &tenant{s: s, entry: e}
	t.claim.ID, t.claim.Begun = e.id, t.Record().GetEpoch() > 0
	t.claim.Holders = t.Record().GetWorkers()
	t.job = &gang.Job{
		ID: e.id, Cluster: s.q.cluster, Host: t, Store: s.store, Transport: s.config.Transport,
		Log: s.log.With("job", e.id), SaveEvery: s.config.CheckpointEvery,
	}
	return t
}

// run sees the job to its end, unless the leadership ends first.
func (t *tenant) run(leading context.Context) {
	ctx, stop := context.WithCancel(leading)
	defer stop()
	t.s.q.note(t.entry, func() { t.entry.stop = stop })
	if ended(t.Record().GetJob()) {
		stop()
	}
	j := t.job
	outcome, err := t.perform(ctx)
	if leading.Err() != nil {
		return // the next leader takes the job over, and its workers keep their rows
	}
	record, err := t.end(leading, outcome, err)
	if err != nil {
		return
	}
	if record.GetJob().GetResult() != nil {
		err = t.s.store.TidyJob(leading, j.ID, record.GetEpoch())
	} else if record.GetEpoch() > 0 {
		err = t.s.store.DeleteJob(leading, j.ID)
	}
	if err != nil && leading.Err() == nil {
		j.Log.Warn("removing a job's saved work", "error", err)
	}
}

// end records a job's end and frees its workers. Only one that has a result leaves its graph
// on them, so cancelling a job frees all its memory.
func (t *tenant) end(ctx context.Context, outcome gang.Outcome, failure error) (*storev1.JobRecord, error) {
	kept := &keptGraph{}
	if failure == nil && t.key != "" {
		kept = t.s.list(t.job.Leaves(t.key)) // before a user can see the end, and submit the next job
		defer close(kept.released)
	}
	record, err := t.s.q.update(t.entry, func(record *storev1.JobRecord) { conclude(record, outcome, failure) })
	if err != nil {
		return nil, err
	}
	t.job.Log.Info("job ended", "state", stateLabel(record.GetJob().GetState()), "reason", record.GetJob().GetReason())
	if record.GetJob().GetState() == geospecv1.JobState_JOB_STATE_CANCELLED {
		t.s.unlist(kept)
		kept = &keptGraph{}
	}
	t.job.Release(ctx, kept.Kept)
	t.s.change(func() { t.s.tenants = slices.DeleteFunc(t.s.tenants, func(other *tenant) bool { return other == t }) })
	return record, nil
}

func (t *tenant) perform(ctx context.Context) (outcome gang.Outcome, err error) {
	defer fault.Contain(&err)
	var keeper sync.WaitGroup
	defer keeper.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if t.Record().GetJob().GetPlacement().GetDeadlineSeconds() > 0 {
		keeper.Go(func() { t.keepDeadline(ctx, stop) })
	}
	j := t.job
	if j.Plan, err = t.plan(ctx); err != nil {
		return outcome, cmp.Or(context.Cause(ctx), err)
	}
	needs := t.s.needsOf(j.Plan, t.Record().GetJob().GetPlacement(), j.Plan.FirstColumns())
	if !t.Record().GetJob().GetPlacement().GetNoReuse() {
		t.key = j.Plan.GraphKey()
	}
	t.s.awaitRelease(ctx, t.key) // or the job would find the workers that keep its graph busy
	t.s.change(func() {
		if t.claim.Needs = needs; !t.claim.Begun {
			t.seeks = t.key
		}
	})
	for offer, changed := t.Offer(); len(offer.Workers) == 0; offer, changed = t.Offer() {
		if err := t.Await(ctx, changed); err != nil {
			return outcome, err
		}
	}
	j.Inherits = t.inherit(ctx)
	return j.Run(ctx)
}

func (t *tenant) plan(ctx context.Context) (*job.Plan, error) {
	spec := t.Record().GetJob().GetSpec()
	t.s.planning <- struct{}{}
	defer func() { <-t.s.planning }()
	for {
		plan, err := t.restore(ctx, spec)
		if !errors.Is(err, store.ErrUnavailable) {
			return plan, err
		}
		t.s.q.note(t.entry, func() { t.entry.waiting = "waiting for the store: " + err.Error() })
	}
}

// restore returns the plan of the job's spec. A job of earlier numerics takes this
// release's, and loses its checkpoints in the same write, so that its result is wholly
// the work of the numerics that it names.
func (t *tenant) restore(ctx context.Context, spec *geospecv1.JobSpec) (*job.Plan, error) {
	if spec.GetNumerics() == engine.Numerics {
		return job.Restore(ctx, spec, t.s.store.Dataset)
	}
	if spec.GetNumerics() > engine.Numerics {
		return nil, errors.New("the job was queued by a release with later numerics: submit it again")
	}
	plan, err := t.s.resolve(ctx, spec)
	if err != nil {
		return nil, err
	}
	t.s.log.Info("starting a job over with this release's numerics", "job", t.entry.id, "from", spec.GetNumerics(), "to", engine.Numerics)
	return plan, t.Update(func(record *storev1.JobRecord) {
		record.Job.Spec, record.Checkpoints, record.Setbacks = plan.Spec, nil, 0
	})
}

// conclude records how a job ended.
func conclude(record *storev1.JobRecord, outcome gang.Outcome, err error) {
	j := record.GetJob()
	record.Checkpoints, record.Workers, record.Attempting = nil, nil, false
	if err == nil {
		j.Result, j.Arrays, record.Parts = outcome.Result, outcome.Arrays, outcome.Parts
		err = job.Shortfall(outcome.Result)
	}
	if j.State = geospecv1.JobState_JOB_STATE_SUCCEEDED; err != nil {
		j.State, j.Reason, j.BadInput = geospecv1.JobState_JOB_STATE_FAILED, dataset.Printable(err.Error()), fault.IsInput(err)
	}
}

// announce shows users what was last decided. The caller holds the scheduler's mu.
func (t *tenant) announce() {
	t.s.q.note(t.entry, func() {
		t.entry.waiting, t.entry.place, t.entry.wanted = t.claim.Waiting, t.claim.Place, t.claim.Wanted
	})
}

func (t *tenant) Record() *storev1.JobRecord { return t.s.q.record(t.entry) }

func (t *tenant) Update(edit func(*storev1.JobRecord)) error {
	record, err := t.s.q.update(t.entry, edit)
	if ended(record.GetJob()) && err == nil {
		return context.Canceled
	}
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	t.announce()
	return err
}

func (t *tenant) Offer() (gang.Offer, <-chan struct{}) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if t.s.stale && len(t.claim.Workers) > 0 { // a job that waits is told by the scheduler
		t.s.deal()
	}
	return gang.Offer{Workers: t.claim.Workers, Bytes: t.claim.Bytes}, t.offered.wait()
}

func (t *tenant) Await(ctx context.Context, changed <-chan struct{}) error {
	var requeue <-chan time.Time
	if t.Record().GetJob().GetState() == geospecv1.JobState_JOB_STATE_RUNNING {
		requeue = time.After(requeueAfter)
	}
	select {
	case <-changed:
		return nil
	case <-requeue:
		return t.Update(func(record *storev1.JobRecord) { record.Job.State = geospecv1.JobState_JOB_STATE_QUEUED })
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *tenant) Take(offer gang.Offer) {
	t.s.change(func() {
		if t.claim.Begun, t.claim.Using = true, admission.Lodging(offer); len(offer.Workers) > 0 {
			t.claim.Holders = wire.Map(offer.Workers, (*geospecv1.Worker).GetId)
		}
	})
}

func (t *tenant) Built(whole bool) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if t.claim.Built && !whole { // only building can call for more workers
		t.s.outdate()
	}
	t.claim.Built = whole
}

func (t *tenant) Grow(plan *job.Plan, columns int) error {
	needs := t.s.needsOf(plan, t.Record().GetJob().GetPlacement(), columns)
	live, _ := t.s.q.liveWorkers()
	if err := needs.Check(t.s.limits(), live); err != nil {
		return fmt.Errorf("the solver has grown to %d columns, and %w", columns, err)
	}
	t.s.change(func() { t.claim.Needs, t.claim.Grown = needs, true })
	return nil
}

func (t *tenant) Avoid(worker, why string) {
	t.s.change(func() {
		if t.claim.Avoided == nil {
			t.claim.Avoided = make(map[string]string)
		}
		if t.claim.Avoided[worker] = why; why == "" {
			delete(t.claim.Avoided, worker)
		}
	})
}

func (t *tenant) Listed(worker string) bool {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return t.s.listed[worker] != nil
}

func (t *tenant) Leaving(worker string) bool {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return t.s.listed[worker].GetLeaving()
}

func (t *tenant) Report(p *geospecv1.Progress) {
	t.s.q.note(t.entry, func() { t.entry.progress = p })
}
