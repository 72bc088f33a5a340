package coordinator

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/reindex"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func (r rig) submit(api *client.Client, staged *dataset.Staged) string {
	_, err := api.Upload(r.Context(), staged.Encoded, staged.Body())
	r.check(err)
	j, err := api.Submit(r.Context(), onGraph(staged), nil)
	r.check(err)
	return j.GetId()
}

func (r rig) finish(api *client.Client, id string) *geospecv1.Job {
	j, err := api.Wait(r.Context(), id, nil)
	r.check(err)
	return j
}

// wantWhole checks that a job is as it was, and that all its arrays can be read.
func (r rig) wantWhole(api *client.Client, want *geospecv1.Job) {
	r.Helper()
	if got, err := api.Get(r.Context(), want.GetId()); err != nil || !proto.Equal(got, want) {
		r.Fatalf("the job is %v, %v; want %v", got, err, want)
	}
	for _, array := range want.GetArrays() {
		if data, err := storetest.Drain(api.OpenArray(r.Context(), want.GetId(), array.GetName())); err != nil || len(data) == 0 {
			r.Errorf("%s has %d bytes, %v", array.GetName(), len(data), err)
		}
	}
}

// backUp returns a rig with the same store, whose etcd holds this one's lasting keys.
func (r rig) backUp() rig {
	all, err := r.etcd.Client.Get(r.Context(), "/", clientv3.WithPrefix())
	r.check(err)
	r.etcd = etcdtest.Start(r.T)
	for _, kv := range all.Kvs {
		if kv.Lease == 0 {
			_, err := r.etcd.Client.Put(r.Context(), string(kv.Key), string(kv.Value))
			r.check(err)
		}
	}
	return r
}

// tend does a leader's chores once, as if every upload were old.
func (r rig) tend() {
	r.asLeader(func(q *queue) {
		r.check(q.claimStore())
		for d, err := range q.table.Entries(q.ctx, records.Uploads) {
			r.check(err)
			d.CreateTime = timestamppb.New(time.Now().Add(-2 * orphanAge))
			r.check(q.table.Enter(q.ctx, records.Uploads, d))
		}
		c := &coordinator{store: q.store, log: quiet}
		r.check(q.load())
		r.check(c.sweep(q))
		r.check(c.tidier(q)())
	})
}

func (r rig) reindex() *reindex.Report {
	report, err := reindex.Jobs(r.Context(), r.etcd.Client, storetest.MustOpen(r.T, r.folder))
	r.check(err)
	return report
}

// wantRefusal checks that a coordinator will not start.
func (r rig) wantRefusal(text string) {
	r.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	err = Run(r.Context(), listener, Config{Etcd: []string{r.etcd.Endpoint}, Store: r.folder, Log: quiet})
	if !fault.IsInput(err) || !strings.Contains(err.Error(), text) {
		r.Errorf("the coordinator ended with %v", err)
	}
}

func TestABackupOfEtcdLosesNoLaterResult(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	n := r.coordinator(Config{})
	api, shared, lone := r.client(n.address), r.ring(20), r.ring(21)
	cancelled, queued := r.submit(api, shared), r.submit(api, r.ring(22))
	_, err := api.Cancel(ctx, cancelled)
	r.check(err)
	_, err = api.Upload(ctx, lone.Encoded, lone.Body())
	r.check(err)
	restored := r.backUp()
	r.worker()
	finished := r.finish(api, queued)
	later := []*geospecv1.Job{r.finish(api, r.submit(api, shared)), r.finish(api, r.submit(api, lone))}
	n.stop()

	restored.tend()
	api = restored.client(restored.coordinator(Config{}).address)
	r.wantWhole(api, finished)
	r.check(api.Delete(ctx, cancelled)) // the last reader of its dataset that etcd knows
	if report := restored.reindex(); !slices.Equal(report.Recovered, []string{later[0].GetId(), later[1].GetId()}) {
		t.Errorf("recovery gave %+v", report)
	}
	for _, j := range later {
		r.wantWhole(api, j)
		r.check(api.Delete(ctx, j.GetId()))
	}
	if r.exists("datasets", shared.ID) || r.exists("datasets", lone.ID) {
		t.Error("a dataset outlived its recovered jobs")
	}
}

func TestResultsOutliveEtcd(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	n := r.coordinator(Config{})
	r.worker()
	api := r.client(n.address)
	var jobs []*geospecv1.Job
	for range 4 {
		jobs = append(jobs, r.finish(api, r.submit(api, r.ring(20))))
	}
	kept, uncopied, damaged, deleted := jobs[0], jobs[1], jobs[2], jobs[3]
	r.check(api.Delete(ctx, deleted.GetId()))
	n.stop()
	copyOf := func(j *geospecv1.Job) string { return filepath.Join(r.folder, "jobs", j.GetId(), "1", "record.s1") }
	r.check(os.Remove(copyOf(uncopied))) // as in a store from before there were copies
	r.tend()
	r.check(os.Remove(copyOf(damaged)))
	r.check(os.Link(copyOf(kept), copyOf(damaged)))

	for _, stamped := range []bool{true, false} {
		r.etcd = etcdtest.Start(t)
		if r.wantRefusal("geospec store recover"); !stamped {
			r.check(os.Remove(filepath.Join(r.folder, "geospec-cluster")))
			r.tend()
		}
		if report := r.reindex(); len(report.Recovered) != 2 || len(report.Unreadable) != 1 || report.Unreadable[damaged.GetId()] == "" {
			t.Errorf("recovery gave %+v", report)
		}
		if report := r.reindex(); len(report.Recovered) != 0 || report.Known != 2 {
			t.Errorf("a second recovery gave %+v", report)
		}
		n := r.coordinator(Config{})
		r.wantWhole(r.client(n.address), kept)
		r.wantWhole(r.client(n.address), uncopied)
		n.stop()
	}
}

func TestRecoveryLeavesAnotherClustersEtcdAlone(t *testing.T) {
	r := newRig(t)
	r.tend()
	r.asLeader(func(q *queue) { r.enqueue(q) })
	other := storetest.MustOpen(t, t.TempDir())
	r.check(other.Claim(t.Context(), "another"))
	if _, err := reindex.Jobs(t.Context(), r.etcd.Client, other); !fault.IsInput(err) {
		t.Errorf("got %v", err)
	}
	r.coordinator(Config{})
}

func TestAFrozenLeaderCannotDeleteADatasetThatWasUploadedAgain(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	n, staged := r.coordinator(Config{}), r.ring(20)
	_, err := r.client(n.address).Upload(ctx, staged.Encoded, staged.Body())
	r.check(err)
	n.stop()
	r.asLeader(func(q *queue) { r.check(q.table.Enter(ctx, records.DeletedDatasets, &storev1.Deletion{Id: staged.ID})) })

	api := r.client(r.coordinator(Config{}).address)
	id := r.submit(api, staged)
	r.check(storetest.MustOpen(t, r.folder).DeleteDataset(ctx, store.Generation{Dataset: staged.ID})) // it wakes
	r.worker()
	r.wantWhole(api, r.finish(api, id))
	r.check(api.Delete(ctx, id))
	if left, err := os.ReadDir(filepath.Join(r.folder, "datasets")); err != nil || len(left) > 0 {
		t.Errorf("%v is left, %v", left, err)
	}
}

func TestAJobDeletedWhileItIsMendedStaysDeleted(t *testing.T) {
	r := newRig(t)
	n := r.coordinator(Config{})
	r.worker()
	api := r.client(n.address)
	id := r.finish(api, r.submit(api, r.ring(20))).GetId()
	n.stop()
	r.asLeader(func(q *queue) {
		r.check(q.claimStore())
		c := &coordinator{store: q.store, log: quiet}
		record, err := q.table.Get(q.ctx, id)
		r.check(err)
		r.check(c.delete(q, record))
		r.check(c.mend(q, record))
	})
	if _, err := os.Stat(filepath.Join(r.folder, "jobs", id)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the deleted job's folder is back: %v", err)
	}
}

func TestOnlyARecordedUploadExpires(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	n, recorded, forgotten := r.coordinator(Config{}), r.ring(5), r.ring(6)
	for _, staged := range []*dataset.Staged{recorded, forgotten} {
		_, err := r.client(n.address).Upload(ctx, staged.Encoded, staged.Body())
		r.check(err)
	}
	n.stop()
	r.asLeader(func(q *queue) { r.check(q.table.Strike(ctx, records.Uploads, forgotten.ID)) })
	if r.tend(); r.exists("datasets", recorded.ID) || !r.exists("datasets", forgotten.ID) {
		t.Error("the wrong uploads are left")
	}
}

func TestAWrongUploadLeavesNothing(t *testing.T) {
	r := newRig(t)
	d, body := storetest.Dataset(t, storetest.Noise(100))
	body[50]++
	if _, err := r.client(r.coordinator(Config{}).address).Upload(t.Context(), d.Encoded, strings.NewReader(string(body))); err == nil || r.exists("datasets", d.ID) {
		t.Errorf("the upload gave %v, and is stored: %t", err, r.exists("datasets", d.ID))
	}
}

func TestAClusterClaimsAStoreOnce(t *testing.T) {
	r := newRig(t)
	r.coordinator(Config{}).stop()
	released := r // whose etcd has only an id, as before claims were recorded
	released.etcd = etcdtest.Start(t)
	id, err := storetest.MustOpen(t, r.folder).Owner(t.Context())
	r.check(err)
	_, err = released.etcd.Client.Put(t.Context(), "/geospec/cluster", id)
	r.check(err)
	for _, mounted := range []rig{r, released} {
		unmounted := mounted
		unmounted.folder = t.TempDir()
		if unmounted.wantRefusal("mount the store"); unmounted.exists("geospec-cluster") {
			t.Error("an empty folder was claimed")
		}
		mounted.coordinator(Config{}).stop()
	}
}

func TestALeaderWhoseVolumeIsUnmountedTakesNoUploadAndForgetsNoDeletion(t *testing.T) {
	r := newRig(t)
	r.asLeader(func(q *queue) {
		r.check(q.claimStore())
		old := &storev1.Deletion{Id: "job", CreateTime: timestamppb.New(time.Now().Add(-2 * lateWrites))}
		r.check(q.table.Enter(q.ctx, records.DeletedJobs, old))
		c, owner := &coordinator{store: q.store, log: quiet}, filepath.Join(r.folder, "geospec-cluster")
		r.check(os.Rename(owner, owner+".away"))
		for _, err := range []error{q.expectJob(r.ring(5).ID), q.writeCopy(pastJob(0)), c.sweep(q)} {
			if !errors.Is(err, store.ErrUnavailable) {
				t.Errorf("got %v", err)
			}
		}
		r.check(os.Rename(owner+".away", owner))
		for _, recorded := range []bool{true, false} {
			if d, err := q.table.Entry(q.ctx, records.DeletedJobs, "job"); err != nil || (d != nil) != recorded {
				t.Errorf("the deletion is %v, %v", d, err)
			}
			r.check(c.sweep(q))
		}
	})
}

func TestAJobFailsIfItsRecordCannotBeStored(t *testing.T) {
	r, blobs := newRig(t), storetest.New(t)
	r.folder = blobs.Location
	blobs.Fail(storetest.Fault{Ops: storetest.Writes, Key: "/record", Err: syscall.ENOSPC})
	api := r.client(r.coordinator(Config{}).address)
	r.worker()
	j, err := api.Wait(t.Context(), r.submit(api, r.ring(20)), nil)
	if err == nil || j.GetResult() != nil || !strings.Contains(j.GetReason(), "the store is full") {
		t.Errorf("got %v, %v", j, err)
	}
}
