package coordinator

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func (r rig) enqueue(q *queue) *entry {
	plan, err := job.Resolve(r.Context(), tiny(), nil)
	r.check(err)
	j, err := q.add(&storev1.JobRecord{Job: &geospecv1.Job{Spec: plan.Spec}})
	r.check(err)
	return q.find(j.GetId())
}

func TestAFullQueueRefusesAndListsInBoundedPages(t *testing.T) {
	r := newRig(t)
	r.asLeader(func(q *queue) {
		for range maxQueued - 1 {
			record := pastJob(geospecv1.JobState_JOB_STATE_QUEUED)
			q.jobs = append(q.jobs, &entry{id: record.GetJob().GetId(), record: record, waiting: strings.Repeat("w", 4000)})
		}
		last := r.enqueue(q)
		if _, err := q.add(&storev1.JobRecord{}); status.Code(err) != codes.ResourceExhausted {
			t.Errorf("one job too many gave %v", err)
		}
		page, err := new(coordinator).ListJobs(context.WithValue(t.Context(), queueKey{}, q), &geospecv1.ListJobsRequest{Filter: "state = QUEUED", PageSize: 1e6})
		if err != nil || len(page.GetJobs()) == 0 || proto.Size(page) > 4<<20 || page.GetNextPageToken() == "" {
			t.Errorf("a page has %d jobs in %d bytes, %v", len(page.GetJobs()), proto.Size(page), err)
		}

		_, changed := q.liveWorkers()
		_, err = q.update(last, func(record *storev1.JobRecord) { record.Job.State = geospecv1.JobState_JOB_STATE_CANCELLED })
		r.check(err)
		<-changed
		r.enqueue(q)
	})
}

func TestRequestsAreLimited(t *testing.T) {
	r := newRig(t)
	n := r.coordinator(Config{})
	_, err := n.jobs.ListJobs(t.Context(), &geospecv1.ListJobsRequest{Filter: strings.Repeat(" ", maxRequestBytes)})
	if status.Code(err) != codes.ResourceExhausted {
		t.Errorf("a large request gave %v", err)
	}
}

// fill takes every place for a method's streams, until hangUp is called or the test ends.
// Of one stream too many, exactly one is refused; the others await their requests.
func (r rig) fill(leader *node, method string, limit int) (hangUp func()) {
	ctx, hangUp := context.WithCancel(r.Context())
	r.Cleanup(hangUp)
	ends := make(chan error, limit+1)
	for range cap(ends) {
		stream, err := leader.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
		r.check(err)
		go func() { ends <- stream.RecvMsg(&opaque{}) }()
	}
	if err := <-ends; status.Code(err) != codes.ResourceExhausted || len(ends) > 0 {
		r.Fatalf("got %v, and %d more", err, len(ends))
	}
	return hangUp
}

func TestAJobIsFollowedToItsEndThoughEveryWatchIsTaken(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	leader, standby := r.coordinator(Config{}), r.coordinator(Config{})
	parked, err := r.client(leader.address).Submit(ctx, tiny(), &geospecv1.Placement{MinWorkers: 2})
	r.check(err)
	r.fill(leader, geospecv1.JobService_WatchJob_FullMethodName, maxWatches)
	for _, n := range []*node{standby, leader} {
		api := r.client(n.address)
		api.Patience = time.Nanosecond
		created, err := api.Submit(ctx, tiny(), nil)
		r.check(err)
		var seen *geospecv1.Job
		finished, err := api.Wait(ctx, created.GetId(), func(now *geospecv1.Job) {
			if seen == nil && n == standby {
				r.worker() // so one poll is not enough
			}
			seen = now
		})
		if err != nil || finished.GetResult() == nil || !proto.Equal(seen, finished) {
			t.Errorf("the wait ended with %v, %v, having shown %v", finished, err, seen)
		}

		interrupted, interrupt := context.WithCancel(ctx)
		if _, err := api.Wait(interrupted, parked.GetId(), func(*geospecv1.Job) { interrupt() }); status.Code(err) != codes.Canceled {
			t.Errorf("an interrupted wait gave %v", err)
		}
	}
}

// wantBusy makes a call whose streams are all taken, and then frees them under it.
func (r rig) wantBusy(nodes []*node, hangUp func(), limit string, call func(*client.Client) error) {
	var api *client.Client
	for _, n := range nodes {
		api = r.client(n.address)
		api.Patience = time.Nanosecond
		if err := call(api); status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), " is busy after 1ns of trying: "+limit) {
			r.Errorf("a client out of patience got %v", err)
		}
	}
	api.Patience, api.Retrying = time.Minute, func(cause error, _ time.Duration) {
		if setback, ok := errors.AsType[*client.Setback](cause); !ok || !strings.Contains(setback.Notice(), " is busy, so trying again") {
			r.Errorf("a patient client was told %#v", cause)
		}
		hangUp()
	}
	r.check(call(api))
}

func TestUploadsWaitTheirTurn(t *testing.T) {
	r := newRig(t)
	leader, standby, staged := r.coordinator(Config{}), r.coordinator(Config{}), r.ring(5)
	hangUp := r.fill(leader, geospecv1.DatasetService_UploadDataset_FullMethodName, maxUploads)
	r.wantBusy([]*node{leader, standby}, hangUp, "64 uploads are open", func(api *client.Client) error {
		_, err := api.Upload(t.Context(), staged.Encoded, staged.Body())
		return err
	})
}

func TestDownloadsWaitTheirTurn(t *testing.T) {
	r := newRig(t)
	leader, standby := r.coordinator(Config{}), r.coordinator(Config{})
	r.worker()
	api := r.client(leader.address)
	created, err := api.Submit(t.Context(), tiny(), nil)
	r.check(err)
	finished := r.finish(api, created.GetId())
	hangUp := r.fill(leader, geospecv1.JobService_DownloadArray_FullMethodName, maxDownloads)
	r.wantBusy([]*node{leader, standby}, hangUp, "256 downloads are open", func(api *client.Client) error {
		_, err := api.Matrix(t.Context(), finished, "eigenvectors")
		return err
	})
}

// stalledWatcher takes nothing until it is released.
type stalledWatcher struct {
	grpc.ServerStream
	ctx  context.Context
	sent chan *geospecv1.Job
}

func (w stalledWatcher) Context() context.Context { return w.ctx }

func (w stalledWatcher) Send(response *geospecv1.WatchJobResponse) error {
	w.sent <- nil
	w.sent <- response.GetJob()
	return nil
}

func TestASlowWatcherSkipsStatesAndHoldsNobodyUp(t *testing.T) {
	r := newRig(t)
	r.asLeader(func(q *queue) {
		e := r.enqueue(q)
		w := stalledWatcher{ctx: context.WithValue(t.Context(), queueKey{}, q), sent: make(chan *geospecv1.Job)}
		var watching sync.WaitGroup
		defer watching.Wait()
		watching.Go(func() { _ = new(coordinator).WatchJob(&geospecv1.WatchJobRequest{Id: e.id}, w) })
		<-w.sent // it is now stuck in its first send
		for i := range uint32(1000) {
			q.note(e, func() { e.progress = &geospecv1.Progress{Iteration: i} })
		}
		_, err := q.update(e, func(record *storev1.JobRecord) { record.Job.State = geospecv1.JobState_JOB_STATE_SUCCEEDED })
		r.check(err)
		if first, _, second := <-w.sent, <-w.sent, <-w.sent; ended(first) || !ended(second) {
			t.Errorf("the watcher saw %v and then %v", first, second)
		}
	})
}

// This coordinator has no store and no table, so its handlers panic, some under a lock.
func TestAPanicFailsOnlyItsCall(t *testing.T) {
	r := newRig(t)
	c := &coordinator{log: quiet, router: router{healthy: func(bool) {}}}
	c.metrics = newMetrics(&c.router)
	c.router.change(func() { c.router.queue = &queue{ctx: t.Context()} })
	server := rpc.NewServer(0, c.interceptors()...)
	geospecv1.RegisterJobServiceServer(server, c)
	geospecv1.RegisterClusterServiceServer(server, c)
	address, _ := r.serve(func(ctx context.Context, listener net.Listener) error { return rpc.Serve(ctx, server, listener) })
	api := r.client(address)
	for range 2 {
		_, unary := api.SubmitOnce(t.Context(), "same", tiny(), nil)
		_, stream := api.Wait(t.Context(), "any", nil)
		for _, err := range []error{unary, stream} {
			if status.Code(err) != codes.Internal || strings.Contains(err.Error(), ".go:") {
				t.Errorf("got %v", err)
			}
		}
	}
	_, err := api.Workers(t.Context())
	r.check(err)
}

func TestAResultTooLargeForEtcdIsKeptWhole(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	result := &geospecv1.Result{Spectrum: &geospecv1.Spectrum{Eigenvalues: slices.Repeat([]float64{0.1, 2}, 200_000)}}
	var kept, unstorable string
	blobs := storetest.New(t)
	r.folder = blobs.Location
	r.asLeader(func(q *queue) {
		finish := func(e *entry) string {
			_, err := q.update(e, func(record *storev1.JobRecord) {
				record.Job.State, record.Job.Result, record.Job.Reason = geospecv1.JobState_JOB_STATE_FAILED, result, strings.Repeat("€", 1<<20)
			})
			r.check(err)
			return e.id
		}
		kept = finish(r.enqueue(q))
		blobs.Fail(storetest.Fault{Ops: storetest.Writes, Err: syscall.ENOSPC})
		unstorable = finish(r.enqueue(q))
	})
	api := r.client(r.coordinator(Config{}).address)
	if j, err := api.Get(ctx, kept); err != nil || !proto.Equal(j.GetResult(), result) || !strings.HasSuffix(j.GetReason(), "€...") {
		t.Errorf("the result has %d bytes and the reason %d, %v", proto.Size(j.GetResult()), len(j.GetReason()), err)
	}
	if j, err := api.Get(ctx, unstorable); err != nil || j.GetResult() != nil || !strings.Contains(j.GetReason(), "storing the result") {
		t.Errorf("a result that could not be stored gave %.100s, %v", j.GetReason(), err)
	}
}

func (r rig) exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(r.folder, filepath.Join(path...)))
	return err == nil
}

func TestANewLeaderRemovesOnlyWhatWasLeftBehind(t *testing.T) {
	r := newRig(t)
	succeeded, cancelled, deleted := pastJob(geospecv1.JobState_JOB_STATE_SUCCEEDED), pastJob(geospecv1.JobState_JOB_STATE_CANCELLED), pastJob(0)
	succeeded.Job.Result = &geospecv1.Result{}
	var waiting string
	r.asLeader(func(q *queue) {
		r.check(q.table.Put(q.ctx, succeeded))
		r.check(q.table.Put(q.ctx, cancelled))
		r.check(q.table.Put(q.ctx, deleted))
		r.check(q.table.Delete(q.ctx, deleted))
		waiting = r.enqueue(q).id
	})
	folders := map[string]bool{ // whether each should stay
		succeeded.GetJob().GetId() + "/2": true, waiting + "/1": true, "a-users-own/1": true, pastJob(0).GetJob().GetId() + "/1": true,
		succeeded.GetJob().GetId() + "/1": false, cancelled.GetJob().GetId() + "/2": false, deleted.GetJob().GetId() + "/2": false,
	}
	for folder := range folders {
		r.check(os.MkdirAll(filepath.Join(r.folder, "jobs", folder), 0o700))
		r.check(os.WriteFile(filepath.Join(r.folder, "jobs", folder, "file"), nil, 0o600))
	}
	n := r.coordinator(Config{})
	for folder, stays := range folders {
		etcdtest.Eventually(t, folder+" goes", func() bool { return stays || !r.exists("jobs", folder) })
	}
	n.stop()
	for folder, stays := range folders {
		if stays && !r.exists("jobs", folder, "file") {
			t.Errorf("%s has gone", folder)
		}
	}
}

func TestRetainDeletesOnlyJobsThatEndedLongAgo(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	old, recent := pastJob(geospecv1.JobState_JOB_STATE_CANCELLED), pastJob(geospecv1.JobState_JOB_STATE_CANCELLED)
	old.Job.EndTime.Seconds -= 7200
	recent.Job.CreateTime.Seconds -= 7200
	r.asLeader(func(q *queue) {
		r.check(q.table.Put(ctx, old))
		r.check(q.table.Put(ctx, recent))
		r.enqueue(q)
	})
	for _, c := range []struct {
		retain time.Duration
		left   int
	}{{0, 3}, {time.Hour, 2}, {time.Millisecond, 1}} {
		n := r.coordinator(Config{Retain: c.retain})
		api := r.client(n.address)
		etcdtest.Eventually(t, "jobs expire after "+c.retain.String(), func() bool {
			jobs, err := api.List(ctx)
			return err == nil && len(jobs) == c.left
		})
		n.stop()
	}
}

func TestAnUploadOutlivesTheLastJobUntilItsOwnComes(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	api, staged := r.client(r.coordinator(Config{}).address), r.ring(5)
	var earlier string
	for range 2 {
		_, err := api.Upload(ctx, staged.Encoded, staged.Body())
		if r.check(err); earlier != "" {
			r.check(api.Delete(ctx, earlier))
		}
		j, err := api.Submit(ctx, onGraph(staged), nil)
		r.check(err)
		earlier = j.GetId()
		_, err = api.Cancel(ctx, earlier)
		r.check(err)
	}
	if r.check(api.Delete(ctx, earlier)); r.exists("datasets", staged.ID) {
		t.Error("the dataset outlived its jobs")
	}
}
