package coordinator

import (
	"bytes"
	"cmp"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// ring stages a cycle.
func (r rig) ring(n int) *dataset.Staged {
	var text strings.Builder
	for i := range n {
		text.WriteString(strconv.Itoa(i) + " " + strconv.Itoa((i+1)%n) + "\n")
	}
	staged, err := dataset.StageGraph(r.Context(), dataset.Input{Reader: strings.NewReader(text.String()), Name: "ring.edges"}, dataset.GraphOptions{})
	r.check(err)
	r.Cleanup(func() { _ = staged.Close() })
	return staged
}

func onGraph(staged *dataset.Staged) *geospecv1.JobSpec {
	spec := tiny()
	spec.Source = &geospecv1.JobSpec_Graph{Graph: &geospecv1.GraphSource{Dataset: staged.ID}}
	return spec
}

func TestAStandbyForwardsEveryCall(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	leader, standby := r.coordinator(Config{}), r.coordinator(Config{})
	r.worker()
	api, staged := r.client(standby.address), r.ring(20)
	_, err := api.Upload(ctx, staged.Encoded, staged.Body())
	r.check(err)
	j, err := api.Submit(ctx, onGraph(staged), nil)
	r.check(err)
	j, err = api.Wait(ctx, j.GetId(), nil)
	r.check(err)
	vector, err := api.Matrix(ctx, j, "eigenvectors")
	if r.check(err); int(1000*vector.At(7, 0)) != 223 { // a cycle's top eigenvector is 1/√20 throughout
		t.Errorf("the eigenvector has %g", vector.At(7, 0))
	}
	r.check(api.Delete(ctx, j.GetId()))
	_, err = standby.jobs.GetJob(ctx, &geospecv1.GetJobRequest{Id: j.GetId()})
	wantField(t, err, codes.NotFound, "id")

	health, err := grpc_health_v1.NewHealthClient(standby.conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: "geospec.v1.JobService"})
	if r.check(err); health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING || standby.leads() || !leader.leads() {
		t.Errorf("the standby is %s, and leads: %t", health.GetStatus(), standby.leads())
	}
	if _, err = standby.jobs.ListJobs(forwarded(ctx), &geospecv1.ListJobsRequest{}); status.Code(err) != codes.Unavailable {
		t.Errorf("a call that was forwarded already gave %v", err)
	}
}

// The leases last an hour, so the standby can win only if the leader resigns.
func TestARequestMakesOneJobAcrossLeaders(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	first, second := r.coordinator(Config{}), r.coordinator(Config{})
	api := r.client(first.address + ", " + second.address)
	submit := func() string {
		j, err := api.SubmitOnce(ctx, "once", tiny(), nil)
		if err != nil {
			t.Error(err)
		}
		return j.GetId()
	}
	ids := make([]string, 9)
	var group sync.WaitGroup
	for i := range len(ids) - 1 {
		group.Go(func() { ids[i] = submit() })
	}
	group.Wait()
	first.stop()
	ids[len(ids)-1] = submit()
	for _, id := range ids {
		if id != ids[0] {
			t.Errorf("one request made %s and %s", ids[0], id)
		}
	}
	_, err := api.SubmitOnce(ctx, "once", tiny(), &geospecv1.Placement{Threads: 1})
	wantField(t, err, codes.AlreadyExists, "request_id")

	_, err = api.Cancel(ctx, ids[0])
	if r.check(cmp.Or(err, api.Delete(ctx, ids[0]))); submit() == ids[0] {
		t.Error("the request's id outlived its job")
	}
}

func TestALostAnswerDoesNoHarm(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	n := r.coordinator(Config{})
	link := etcdtest.NewRelay(t, "tcp", n.address)
	api, direct := r.client(link.Address), r.client(n.address)
	count := func() int {
		jobs, err := direct.List(ctx)
		r.check(err)
		return len(jobs)
	}
	loseAnswer := func(jobs int, call func() error) {
		link.Freeze(false, true)
		done := make(chan error)
		go func() { done <- call() }()
		etcdtest.Eventually(t, "the call takes effect", func() bool { return count() == jobs })
		link.Break()
		if r.check(<-done); count() != jobs {
			t.Errorf("there are %d jobs, not %d", count(), jobs)
		}
	}
	var j *geospecv1.Job
	loseAnswer(1, func() (err error) {
		j, err = api.Submit(ctx, tiny(), nil)
		return err
	})
	_, err := api.Cancel(ctx, j.GetId())
	r.check(err)
	loseAnswer(0, func() error { return api.Delete(ctx, j.GetId()) })
}

// tripwire calls a function at the first read that starts past the beginning.
type tripwire struct {
	io.ReadSeeker
	reads int
	trip  func()
}

func (w *tripwire) Read(p []byte) (int, error) {
	if w.reads++; w.reads == 2 {
		w.trip()
	}
	return w.ReadSeeker.Read(p[:min(len(p), 100)])
}

func TestTransfersOutliveTheirLeader(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	array, record := make([]byte, 24<<20), pastJob(geospecv1.JobState_JOB_STATE_SUCCEEDED) // more than gRPC keeps in flight
	_, _ = rand.NewChaCha8([32]byte{}).Read(array)
	record.Parts, record.Job.Result, record.Job.Arrays = []uint32{0, 1}, &geospecv1.Result{}, []*geospecv1.Array{{Name: "a"}}
	r.asLeader(func(q *queue) {
		for row, data := range [][]byte{array[:1000], array[1000:]} {
			r.check(q.store.WritePart(ctx, store.Part{Job: record.GetJob().GetId(), Epoch: 2, Array: "a", FirstRow: row}, func(w io.Writer) error {
				_, err := w.Write(data)
				return err
			}))
		}
		r.check(q.table.Put(ctx, record))
	})
	first, second, third := r.coordinator(Config{}), r.coordinator(Config{}), r.coordinator(Config{})
	api := r.client(third.address)

	download, err := api.OpenArray(ctx, record.GetJob().GetId(), "a")
	r.check(err)
	defer download.Close()
	var got bytes.Buffer
	_, err = io.CopyN(&got, download, 5000)
	r.check(err)
	first.stop()
	_, err = io.Copy(&got, download)
	if r.check(err); !bytes.Equal(got.Bytes(), array) || second.gauge("grpc_server_started_total", "DownloadArray") < 1 {
		t.Errorf("%d bytes of %d came, or other bytes, or all from one leader", got.Len(), len(array))
	}

	staged := r.ring(300)
	sent, err := api.Upload(ctx, staged.Encoded, &tripwire{ReadSeeker: staged.Body(), trip: second.stop})
	r.check(err)
	if _, err := api.Submit(ctx, onGraph(staged), nil); err != nil || !sent || !third.leads() {
		t.Errorf("after the upload (sent: %t), a job on its data gave %v", sent, err)
	}
}

func TestALeaderCutOffFromEtcdSendsItsClientsOn(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	link := r.etcd.Relay()
	old, heir := r.coordinator(Config{Etcd: []string{link.Address}, Lease: 3 * time.Second}), r.coordinator(Config{})
	api := r.client(old.address + "," + heir.address)
	watched, err := api.Submit(ctx, tiny(), nil)
	r.check(err)
	watching, done := make(chan struct{}), make(chan error)
	announce := sync.OnceFunc(func() { close(watching) })
	go func() {
		_, err := api.Wait(ctx, watched.GetId(), func(*geospecv1.Job) { announce() })
		done <- err
	}()
	<-watching

	link.Freeze(true, true)
	_, err = api.Submit(ctx, tiny(), nil) // whose write the link holds back
	if r.check(err); !heir.leads() {
		t.Error("a job was accepted without the new leader")
	}
	r.worker()
	r.check(<-done)

	link.Freeze(false, false)
	etcdtest.Eventually(t, "the old leader stands by", func() bool { return old.ready.Load() && !old.leads() })
	if jobs, err := r.client(old.address).List(ctx); err != nil || len(jobs) != 2 {
		t.Errorf("2 requests made %d jobs, %v", len(jobs), err)
	}
}

func TestCallsWaitOutAnEtcdOutage(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	n := r.coordinator(Config{Lease: 3 * time.Second})
	r.worker()
	api, impatient := r.client(n.address), r.client(n.address)
	impatient.Patience = time.Millisecond
	r.etcd.Stop()
	done := make(chan error)
	go func() {
		j, err := api.Submit(ctx, tiny(), nil)
		if err == nil {
			_, err = api.Wait(ctx, j.GetId(), nil)
		}
		done <- err
	}()
	etcdtest.Eventually(t, "the coordinator is in doubt", func() bool { return !n.ready.Load() })
	if _, err := impatient.List(ctx); status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "cannot reach etcd") {
		t.Errorf("a client out of patience got %v", err)
	}
	r.etcd.Resume()
	r.check(<-done)
	if jobs, err := api.List(ctx); err != nil || len(jobs) != 1 {
		t.Errorf("1 request made %d jobs, %v", len(jobs), err)
	}
}

func TestAWrongAddressIsNotRetried(t *testing.T) {
	r := newRig(t)
	gone, live := r.coordinator(Config{}), r.coordinator(Config{})
	gone.stop()
	r.client(gone.address + "," + live.address)

	api, err := client.New(gone.address)
	r.check(err)
	defer api.Close()
	api.ConnectTimeout = 0
	api.Retrying = func(cause error, _ time.Duration) { t.Fatalf("it tries again after %v", cause) }
	if _, err := api.List(t.Context()); err == nil || !strings.Contains(err.Error(), gone.address+" is not available") {
		t.Errorf("got %v", err)
	}
}

// The call is made without retries, before there is a leader.
func TestAStoreErrorAtTakeoverOnlyDelaysCalls(t *testing.T) {
	r := newRig(t)
	failing := storetest.New(t)
	failing.Fail(storetest.Fault{Ops: storetest.Writes, Err: syscall.ENOSPC}) // which the store does not try again
	r.folder = failing.Location
	_, err := r.launch(Config{}).jobs.ListJobs(t.Context(), &geospecv1.ListJobsRequest{})
	r.check(err)
}
