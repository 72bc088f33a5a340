package gang

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/geospec/geospec/internal/cluster/admission"
	"github.com/geospec/geospec/internal/cluster/checkpoint"
	"github.com/geospec/geospec/internal/cluster/gang/rules"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/timeleft"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// errMove ends an attempt that has saved its work, so that the job can change workers.
var errMove = errors.New("the job is moving to other workers")

var errLeaderLost = errors.New("its coordinator was lost")

// Offer is the workers that a job may use now.
type Offer struct {
	Workers []*geospecv1.Worker
	Bytes   uint64 // set aside on each
}

// Host is what a job needs of the coordinator that leads.
type Host interface {
	// Record returns the job's record, and Update changes it durably. That fails if
	// the job has ended or the coordinator no longer leads.
	Record() *storev1.JobRecord
	Update(edit func(*storev1.JobRecord)) error

	// Offer also returns a channel that closes when the offer or the list of workers
	// changes. Await waits for that while the offer is empty, and Take says that the
	// job now runs on an offer, or with an empty one that it has left its workers.
	Offer() (Offer, <-chan struct{})
	Await(ctx context.Context, changed <-chan struct{}) error
	Take(Offer)

	// Built says whether the job's graph is whole on its workers, so that it takes no more
	// of them for building.
	Built(whole bool)

	// Grow renews the offer for a solver with more columns than it has had. It fails if
	// they are above the cluster's ceiling.
	Grow(plan *job.Plan, columns int) error

	// Avoid takes a worker out of the job's offers, or with no reason puts it back.
	Avoid(worker, why string)

	// Listed reports whether a worker still holds its lease.
	Listed(worker string) bool

	// Leaving reports whether a worker that is listed has been told to stop.
	Leaving(worker string) bool

	Report(*geospecv1.Progress)
}

// Job is a job to run.
type Job struct {
	ID, Cluster string
	Plan        *job.Plan
	Host        Host
	Store       *store.Store
	Transport   rpc.Transport
	Log         *slog.Logger

	// SaveEvery, if not 0, is the time between saves, whatever they cost.
	SaveEvery time.Duration

	// Inherits is a graph that an earlier job has left to this one.
	Inherits Kept

	run       *run
	pauseCost atomic.Pointer[admission.Cost] // nil while a pause would undo the attempt
}

// Outcome is a result, and where its arrays are.
type Outcome struct {
	job.Outcome
	Parts []uint32 // the first row of each
}

// run is what a job keeps from one attempt to the next. All that matters to its
// result is also in its checkpoints.
type run struct {
	*Job
	roster   *roster
	journal  *checkpoint.Journal
	recovery *rules.Recovery
	pace     rules.Pace
	tallies  tallies
	pruning  sync.WaitGroup

	workers []*geospecv1.Worker // of the last attempt, or of the job that left the graph
	columns int                 // of tall data, for which memory is set aside

	inherited Kept            // until the workers have said what is left of it
	graph     *storev1.Loaded // once its figures are known
	reused    bool            // they were inherited
	loaded    bool            // it has been whole in this job
	building  float64         // seconds spent on it until then
	reached   float64         // the share of it that has been built
}

// Run runs the job to its end, or until ctx ends. It goes on from whatever the job's
// record names.
func (j *Job) Run(ctx context.Context) (Outcome, error) {
	journal, err := checkpoint.NewJournal()
	if err != nil {
		return Outcome{}, err
	}
	defer journal.Close()
	ctx, stop := context.WithCancel(ctx)
	r := &run{
		Job: j, columns: j.Plan.FirstColumns(), journal: journal, tallies: make(tallies), inherited: j.Inherits, workers: j.Inherits.Workers,
		recovery: rules.NewRecovery(j.Host.Record().GetSetbacks()), pace: rules.NewPace(time.Now(), j.SaveEvery),
		roster: &roster{Job: j, ctx: ctx, used: make(map[string]*geospecv1.Worker)},
	}
	j.run = r
	defer r.pruning.Wait()
	defer r.roster.probers.Wait()
	defer stop()

	var outcome Outcome
	if err = errMove; j.Host.Record().GetAttempting() {
		err = errLeaderLost
	}
	for ctx.Err() == nil {
		next := r.recovery.After(endOf(err))
		if next.Finish {
			return outcome, err
		}
		if err := r.prepare(ctx, next, err); err != nil {
			return Outcome{}, err
		}
		outcome, err = r.attempt(ctx, next.Recovers)
	}
	return Outcome{}, context.Cause(ctx)
}

// endOf sorts the error of an attempt, which may be nil.
func endOf(err error) rules.End {
	link, _ := errors.AsType[linkError](err)
	switch _, passing := errors.AsType[passingError](err); {
	case errors.Is(err, errMove):
		return rules.End{Cause: rules.Moved}
	case errors.Is(err, errLeaderLost):
		return rules.End{Cause: rules.LeaderLost}
	case errors.Is(err, checkpoint.ErrDiverged):
		return rules.End{Cause: rules.Diverged}
	case passing || errors.Is(err, store.ErrUnavailable):
		return rules.End{Cause: rules.Fault, From: link.from, To: link.to}
	default:
		return rules.End{Cause: rules.Final}
	}
}

// prepare does what must come between an attempt that ended with a cause, and the next.
func (r *run) prepare(ctx context.Context, next rules.Next, cause error) error {
	switch {
	case next.GiveUp:
		return fmt.Errorf("giving up after %d recoveries without headway, the last because %s", rules.MaxSetbacks, cause.Error())
	case next.StartOver:
		r.Log.Warn("starting the solver over", "cause", cause)
		return r.Host.Update(func(record *storev1.JobRecord) { record.Checkpoints = nil })
	case next.Recovers:
		r.Log.Warn("recovering", "cause", cause)
	}
	if next.Bench != "" {
		r.roster.leaveOut(r.roster.used[next.Bench], "its links with other workers keep breaking", next.BenchFor)
	}
	sleep(ctx, next.Pause)
	return context.Cause(ctx)
}

// attemptID names the latest attempt.
func (r *run) attemptID() *workerv1.Attempt {
	return &workerv1.Attempt{Job: r.ID, Epoch: r.Host.Record().GetEpoch()}
}

// attempt runs the job on one set of workers, under a new epoch.
func (r *run) attempt(ctx context.Context, recovers bool) (outcome Outcome, err error) {
	defer fault.Contain(&err)
	offer, contacts, err := r.roster.assemble()
	if err != nil {
		return Outcome{}, err
	}
	defer hangUp(contacts)
	defer r.Host.Take(Offer{})
	defer r.pauseCost.Store(nil)
	var donors []*contact
	switch built := r.graph != nil || r.inherited.Key != ""; {
	case recovers: // so the workers that it has lost have nothing to give
	case built:
		donors = r.roster.donors(without(r.workers, offer.Workers))
		defer hangUp(donors)
	case r.Plan.Joins():
		r.roster.seeOff(without(r.workers, offer.Workers))
	}
	r.workers = offer.Workers
	if err := r.Host.Update(func(record *storev1.JobRecord) { r.begin(record, recovers) }); err != nil {
		return Outcome{}, err
	}
	all := slices.Concat(contacts, donors)
	g, err := openGang(ctx, all, r.tallies)
	if err != nil {
		return Outcome{}, err
	}
	m := &machine{run: r, gang: g, began: time.Now(), epoch: r.Host.Record().GetEpoch(), placement: r.Host.Record().GetJob().GetPlacement()}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer g.close()
	watcher.Go(func() { m.watch(wire.Map(all, func(c *contact) *geospecv1.Worker { return c.Worker })) })

	if len(donors) > 0 {
		return Outcome{}, m.handOver(len(contacts), offer.Bytes)
	}
	if err := m.place(offer.Bytes); err != nil {
		return Outcome{}, err
	}
	m.reporter.Countdown = timeleft.Start(m.forecast(), r.Host.Report)
	defer m.reporter.Stop()
	outcome.Outcome, err = r.Plan.Run(g.ctx, m, !m.placement.GetDiscardArrays(), m.report)
	if err != nil && g.ctx.Err() != nil {
		err = context.Cause(g.ctx) // which a solver may have reworded
	}
	outcome.Parts = m.parts()
	return outcome, err
}

func (r *run) begin(record *storev1.JobRecord, recovers bool) {
	if record.Epoch++; record.GetFirstWorkers() == 0 {
		record.FirstWorkers, record.Job.StartTime = uint32(len(r.workers)), timestamppb.Now()
	}
	record.Workers = wire.Map(r.workers, (*geospecv1.Worker).GetId)
	record.Job.State, record.Attempting = geospecv1.JobState_JOB_STATE_RUNNING, true
	if record.Setbacks = r.recovery.Setbacks; recovers {
		record.Recoveries++
	}
}
