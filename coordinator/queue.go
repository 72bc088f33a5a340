package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/store"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// queue is what a leader knows: the jobs that have not ended, and the workers. A
// change of state reaches etcd before anyone sees it. Progress, and the reason
// that a job waits, stay in memory.
type queue struct {
	ctx     context.Context // ends with the leadership
	resign  context.CancelCauseFunc
	table   *records.Table
	store   *store.Store
	metrics *metrics
	cluster string // its id

	// caretaker is set in a queue that stands in while etcd is full. That one has no jobs in
	// memory, and cannot write.
	caretaker *caretaker

	adding sync.Mutex // held while a job is added

	mu      sync.Mutex
	jobs    []*entry // by id, and so oldest first
	workers []*geospecv1.Worker
	changed signal // when a job arrives or ends, or the workers change
}

// entry is a job that had not ended when it was looked up. Its fields are guarded
// by the queue's mu, and a record never changes once it is in an entry.
type entry struct {
	id       string
	record   *storev1.JobRecord
	progress *geospecv1.Progress
	waiting  string
	place    int                // among the jobs that wait for their turn
	wanted   int                // the workers that the job needs, for an autoscaler
	stop     context.CancelFunc // of the attempt under way, if any
	changed  signal

	writing sync.Mutex // held across each write of the record and the change it records
}

// signal wakes everyone who waits for the next change. Its owner locks it.
type signal struct{ next chan struct{} }

func (s *signal) wait() <-chan struct{} {
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) fire() {
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

func ended(job *geospecv1.Job) bool {
	return job.GetState() != geospecv1.JobState_JOB_STATE_QUEUED && job.GetState() != geospecv1.JobState_JOB_STATE_RUNNING
}

// load takes over the unfinished jobs. Those that were running wait again.
func (q *queue) load() error {
	storedJobs := sync.OnceValues(func() ([]string, error) { return q.store.Jobs(q.ctx) })
	for record, err := range q.table.Unfinished(q.ctx) {
		if err != nil {
			return err
		}
		stored, err := storedJobs()
		if err != nil {
			return err
		}
		if _, found := slices.BinarySearch(stored, record.GetJob().GetId()); found {
			if concluded, err := q.concludeFromCopy(record.GetJob().GetId()); err != nil {
				return err
			} else if concluded {
				continue
			}
		}
		record.Job.State = geospecv1.JobState_JOB_STATE_QUEUED
		q.jobs = append(q.jobs, &entry{id: record.GetJob().GetId(), record: record})
	}
	return nil
}

// wrote passes on the outcome of a write. The table repeats one for as long as that
// can help, so after an error the leader resigns, and the next reads the truth.
func (q *queue) wrote(err error) error {
	if err == nil {
		return nil
	}
	q.resign(err)
	return errNoLeader
}

// add queues a job, given a record of what was asked for. Ids ascend with time, so
// etcd lists jobs in order.
func (q *queue) add(record *storev1.JobRecord) (*geospecv1.Job, error) {
	q.adding.Lock()
	defer q.adding.Unlock()
	q.mu.Lock()
	full := len(q.jobs) >= maxQueued
	q.mu.Unlock()
	if full {
		return nil, status.Errorf(codes.ResourceExhausted, "the queue is full, with %d jobs", maxQueued)
	}
	id, err := uuid.NewV7()
	if err != nil {
		return nil, err
	}
	record.Version = records.Version
	record.Job.Id, record.Job.State, record.Job.CreateTime = id.String(), geospecv1.JobState_JOB_STATE_QUEUED, timestamppb.Now()
	if err := q.wrote(q.table.Add(q.ctx, record)); err != nil {
		return nil, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	at, _ := q.search(id.String()) // the end, unless the last leader's clock was ahead
	q.jobs = slices.Insert(q.jobs, at, &entry{id: id.String(), record: record})
	q.changed.fire()
	return record.GetJob(), nil
}

// update edits and records a job, unless it has ended, and returns its record. It
// waits while etcd is down, and fails only with the leadership. A new state or epoch
// clears what was noted of the job. A job that the edit ends leaves the queue, and
// its attempt is stopped.
func (q *queue) update(e *entry, edit func(*storev1.JobRecord)) (*storev1.JobRecord, error) {
	e.writing.Lock()
	defer e.writing.Unlock()
	old := q.record(e)
	if ended(old.GetJob()) {
		return old, nil
	}
	record := proto.CloneOf(old)
	if edit(record); ended(record.GetJob()) {
		record.Job.EndTime = timestamppb.Now()
	}
	if err := q.wrote(q.table.Put(q.ctx, q.secure(record))); err != nil {
		return nil, err
	}
	q.metrics.recorded(old, record)

	q.mu.Lock()
	defer q.mu.Unlock()
	if e.record = record; record.GetJob().GetState() != old.GetJob().GetState() || record.GetEpoch() != old.GetEpoch() {
		e.progress, e.waiting, e.place = nil, "", 0
	}
	e.changed.fire()
	if ended(record.GetJob()) {
		at, _ := q.search(e.id)
		q.jobs = slices.Delete(q.jobs, at, at+1)
		q.changed.fire()
		if e.stop != nil {
			e.stop()
		}
	}
	return record, nil
}

// note changes what is known of a job in memory only.
func (q *queue) note(e *entry, change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	e.changed.fire()
}

func (q *queue) record(e *entry) *storev1.JobRecord {
	q.mu.Lock()
	defer q.mu.Unlock()
	return e.record
}

func (q *queue) entries() []*entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.jobs)
}

// find returns the entry of a job that has not ended, or nil.
func (q *queue) find(id string) *entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	if at, found := q.search(id); found {
		return q.jobs[at]
	}
	return nil
}

// search returns a job's place in the queue. The caller holds mu.
func (q *queue) search(id string) (at int, found bool) {
	return slices.BinarySearchFunc(q.jobs, id, func(e *entry, id string) int { return strings.Compare(e.id, id) })
}

// view returns a job as users see it, and a channel that closes when it changes.
func (q *queue) view(e *entry) (*geospecv1.Job, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	job := proto.CloneOf(e.record.GetJob())
	if !ended(job) {
		if job.Progress, job.Reason, job.QueuePlace = e.progress, e.waiting, uint32(e.place); e.place > 0 {
			job.Reason += fmt.Sprintf(" (place %d in the queue)", e.place)
			if job.GetStartTime() != nil {
				job.Reason = "paused: " + job.GetReason()
			}
		}
	}
	return job, e.changed.wait()
}

// get returns any job as users see it.
func (q *queue) get(ctx context.Context, id string) (*geospecv1.Job, error) {
	if e := q.find(id); e != nil {
		job, _ := q.view(e)
		return job, nil
	}
	record, err := q.table.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return q.stored(record), q.restoreResult(ctx, record)
}

// stored returns the job of a record as users see it.
func (q *queue) stored(record *storev1.JobRecord) *geospecv1.Job {
	j := record.GetJob()
	if q.caretaker != nil && j != nil && !ended(j) {
		j.Reason = fullReason
	}
	return j
}

func (q *queue) setWorkers(workers []*geospecv1.Worker) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.workers = workers
	q.changed.fire()
}

// liveWorkers also returns a channel that closes when they change, or a job
// arrives or ends.
func (q *queue) liveWorkers() ([]*geospecv1.Worker, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.workers, q.changed.wait()
}
