package gang

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/geospec/geospec/internal/admission"
	"github.com/geospec/geospec/internal/checkpoint"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/rpc"
	"github.com/geospec/geospec/internal/store"
	"github.com/geospec/geospec/internal/timeleft"
	"github.com/geospec/geospec/internal/wire"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// MaxSetbacks is the most failures in a row that a job recovers from without making
// headway: a checkpoint, or another hundredth of its graph.
const MaxSetbacks = 25

// With these pauses between attempts, a job fails for four minutes before it gives up.
const firstPause, lastPause = 10 * time.Millisecond, 15 * time.Second

// errMove ends an attempt that has saved its work, so that the job can change workers.
var errMove = errors.New("the job is moving to other workers")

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
	roster  *roster
	journal *checkpoint.Journal
	pace    pace
	tallies tallies
	pruning sync.WaitGroup

	workers  []*geospecv1.Worker // of the last attempt
	columns  int                 // of tall data, for which memory is set aside
	graph    *storev1.Loaded     // once it has been whole
	building float64             // seconds spent on it until then
	reached  float64             // the share of it that has been built
	furthest float64             // that share when it last counted as headway
	headway  bool                // since the record last said so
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
		Job: j, columns: j.Plan.FirstColumns(), journal: journal, tallies: make(tallies), pace: pace{every: j.SaveEvery, last: time.Now()},
		roster: &roster{Job: j, ctx: ctx, strikes: make(map[string]int), benched: make(map[string]time.Duration), used: make(map[string]*geospecv1.Worker)},
	}
	j.run = r
	defer r.pruning.Wait()
	defer r.roster.probers.Wait()
	defer stop()

	var setback error
	if j.Host.Record().GetAttempting() {
		if setback = errors.New("its coordinator was lost"); j.Host.Record().GetSetbacks() >= MaxSetbacks {
			return Outcome{}, r.backOff(ctx, setback)
		}
	}
	for {
		outcome, err := r.attempt(ctx, setback)
		_, passing := errors.AsType[passingError](err)
		switch {
		case ctx.Err() != nil:
			return Outcome{}, context.Cause(ctx)
		case errors.Is(err, errMove):
			setback = nil
		case errors.Is(err, checkpoint.ErrDiverged):
			j.Log.Warn("starting the solver over", "cause", err)
			if err := j.Host.Update(func(record *storev1.JobRecord) { record.Checkpoints = nil }); err != nil {
				return Outcome{}, err
			}
			setback = err
		case passing || errors.Is(err, store.ErrUnavailable):
			j.Log.Warn("recovering", "cause", err)
			if link, broke := errors.AsType[linkError](err); broke {
				r.roster.strike(link)
			}
			setback = err
			if err := r.backOff(ctx, setback); err != nil {
				return Outcome{}, err
			}
		default:
			return outcome, err
		}
	}
}

// backOff pauses the longer the more often the job has failed without headway, and in
// the end gives up.
func (r *run) backOff(ctx context.Context, setback error) error {
	switch failures := r.Host.Record().GetSetbacks(); {
	case r.headway || failures == 0:
	case failures >= MaxSetbacks:
		return fmt.Errorf("giving up after %d recoveries without headway, the last because %s", MaxSetbacks, setback.Error())
	default:
		sleep(ctx, min(firstPause<<failures, lastPause))
	}
	return context.Cause(ctx)
}

// Release frees what the workers hold of a job that has ended.
func (j *Job) Release(ctx context.Context) {
	if j.run != nil {
		j.run.roster.release(ctx, &workerv1.Attempt{Job: j.ID, Epoch: j.Host.Record().GetEpoch()})
	}
}

// attempt runs the job on one set of workers, under a new epoch. setback is the
// failure that it follows, if any.
func (r *run) attempt(ctx context.Context, setback error) (outcome Outcome, err error) {
	defer fault.Contain(&err)
	offer, contacts, err := r.roster.assemble()
	if err != nil {
		return Outcome{}, err
	}
	defer hangUp(contacts)
	defer r.Host.Take(Offer{})
	defer r.pauseCost.Store(nil)
	if setback == nil && r.graph == nil && r.Plan.Joins() {
		r.roster.seeOff(without(r.workers, offer.Workers))
	}
	r.workers = offer.Workers
	if err := r.Host.Update(func(record *storev1.JobRecord) { r.begin(record, setback) }); err != nil {
		return Outcome{}, err
	}
	r.headway = false
	g, err := openGang(ctx, contacts, r.tallies)
	if err != nil {
		return Outcome{}, err
	}
	m := &machine{run: r, gang: g, began: time.Now(), epoch: r.Host.Record().GetEpoch(), placement: r.Host.Record().GetJob().GetPlacement()}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer g.close()
	watcher.Go(func() { m.watch(offer.Workers) })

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

func (r *run) begin(record *storev1.JobRecord, setback error) {
	if record.Epoch++; record.GetFirstWorkers() == 0 {
		record.FirstWorkers, record.Job.StartTime = uint32(len(r.workers)), timestamppb.Now()
	}
	record.Workers = wire.Map(r.workers, (*geospecv1.Worker).GetId)
	record.Job.State, record.Attempting = geospecv1.JobState_JOB_STATE_RUNNING, true
	if r.headway {
		record.Setbacks = 0
	}
	if setback != nil {
		record.Recoveries++
		record.Setbacks++
	}
}
