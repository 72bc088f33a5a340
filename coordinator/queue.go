package coordinator

import (
	"context"
	"slices"
	"sync"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/geospec/geospec/internal/records"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// maxQueued is the most jobs that may wait or run at once.
const maxQueued = 10_000

// queue is what a leader knows: the jobs that have not ended, and the workers. A
// change of state reaches etcd before anyone sees it. Progress, and the reason
// that a job waits, stay in memory.
type queue struct {
	ctx     context.Context // ends with the leadership
	resign  context.CancelCauseFunc
	table   *records.Table
	cluster string // its id

	writing sync.Mutex // held across each write to etcd and the change it records

	mu      sync.Mutex
	jobs    []*entry // oldest first
	workers []*geospecv1.Worker
	changed signal // when there may be a job to start, or a worker has gone
}

// entry is a job that had not ended when it was looked up. Its fields are guarded
// by the queue's mu, and a record never changes once it is in an entry.
type entry struct {
	id       string
	record   *storev1.JobRecord
	progress *geospecv1.Progress
	waiting  string
	wanted   int                // the workers that the job could use, for an autoscaler
	stop     context.CancelFunc // of the attempt under way, if any
	changed  signal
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

// loadQueue takes over the unfinished jobs. Those that were running wait again.
func loadQueue(ctx context.Context, table *records.Table, resign context.CancelCauseFunc) (*queue, error) {
	q := &queue{ctx: ctx, resign: resign, table: table}
	return q, table.Each(ctx, func(record *storev1.JobRecord) {
		if job := record.GetJob(); !ended(job) {
			job.State = geospecv1.JobState_JOB_STATE_QUEUED
			q.jobs = append(q.jobs, &entry{id: job.GetId(), record: record})
		}
	})
}

// put writes a record. A failed write may yet have happened, so the leader then
// resigns, and the next one reads the truth from etcd.
func (q *queue) put(record *storev1.JobRecord) error {
	err := q.table.Put(q.ctx, record)
	if err != nil {
		q.resign(err)
	}
	return err
}

// add records a new job. Ids ascend with time, so etcd lists jobs in order.
func (q *queue) add(spec *geospecv1.JobSpec, placement *geospecv1.Placement) (*geospecv1.Job, error) {
	q.writing.Lock()
	defer q.writing.Unlock()
	if len(q.entries()) >= maxQueued {
		return nil, status.Errorf(codes.ResourceExhausted, "the queue is full, with %d jobs", maxQueued)
	}
	id, err := uuid.NewV7()
	if err != nil {
		return nil, err
	}
	record := &storev1.JobRecord{Version: records.Version, Job: &geospecv1.Job{
		Id: id.String(), State: geospecv1.JobState_JOB_STATE_QUEUED,
		Spec: spec, Placement: placement, CreateTime: timestamppb.Now(),
	}}
	if err := q.put(record); err != nil {
		return nil, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, &entry{id: id.String(), record: record})
	q.changed.fire()
	return record.GetJob(), nil
}

// update edits and records a job, unless it has ended, and returns its record. A
// job that the edit ends leaves the queue, and its attempt is stopped.
func (q *queue) update(e *entry, edit func(*storev1.JobRecord)) (*storev1.JobRecord, error) {
	q.writing.Lock()
	defer q.writing.Unlock()
	record := q.record(e)
	if ended(record.GetJob()) {
		return record, nil
	}
	record = proto.CloneOf(record)
	if edit(record); ended(record.GetJob()) {
		record.Job.EndTime = timestamppb.Now()
	}
	if err := q.put(record); err != nil {
		return nil, err
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	e.record, e.progress, e.waiting = record, nil, ""
	e.changed.fire()
	if ended(record.GetJob()) {
		q.jobs = slices.DeleteFunc(q.jobs, func(other *entry) bool { return other == e })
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
	if i := slices.IndexFunc(q.jobs, func(e *entry) bool { return e.id == id }); i >= 0 {
		return q.jobs[i]
	}
	return nil
}

// view returns a job as users see it, and a channel that closes when it changes.
func (q *queue) view(e *entry) (*geospecv1.Job, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	job := proto.CloneOf(e.record.GetJob())
	if !ended(job) {
		job.Progress, job.Reason = e.progress, e.waiting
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
	return record.GetJob(), err
}

func (q *queue) setWorkers(workers []*geospecv1.Worker) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.workers = workers
	q.changed.fire()
}

// liveWorkers also returns a channel that closes when they change or a job arrives.
func (q *queue) liveWorkers() ([]*geospecv1.Worker, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.workers, q.changed.wait()
}
