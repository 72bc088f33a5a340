package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/geospec/geospec/internal/testkit/etcdtest"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lead(t *testing.T, client *clientv3.Client) (*Table, clientv3.LeaseID) {
	t.Helper()
	lease, err := client.Grant(t.Context(), 600)
	check(t, err)
	table, err := Lead(t.Context(), client, lease.ID, "here", func(string) {})
	check(t, err)
	return table, lease.ID
}

func record(id string, epoch uint64) *storev1.JobRecord {
	return &storev1.JobRecord{Version: Version, Epoch: epoch, RequestId: "for-" + id, Job: &geospecv1.Job{
		Id: id, Spec: &geospecv1.JobSpec{Source: &geospecv1.JobSpec_Graph{Graph: &geospecv1.GraphSource{Dataset: "data"}}},
	}}
}

func ids(t *testing.T, series Records) (found []string) {
	t.Helper()
	for record, err := range series {
		check(t, err)
		found = append(found, record.GetJob().GetId())
	}
	return found
}

func TestAFormerLeaderChangesNothing(t *testing.T) {
	etcd, ctx := etcdtest.Start(t), t.Context()
	for name, act := range map[string]func(*Table) error{
		"put":    func(old *Table) error { return old.Put(ctx, record("a", 2)) },
		"delete": func(old *Table) error { return old.Delete(ctx, record("a", 1)) },
		"reads":  func(old *Table) error { _, err := old.Reads(ctx, "other"); return err },
	} {
		old, lease := lead(t, etcd.Client)
		check(t, old.Put(ctx, record("a", 1)))
		_, err := etcd.Client.Revoke(ctx, lease)
		check(t, err)
		if err := act(old); !errors.Is(err, ErrNotLeader) {
			t.Errorf("%s gave %v", name, err)
		}
		if kept, err := View(etcd.Client).Get(ctx, "a"); err != nil || kept.GetEpoch() != 1 {
			t.Errorf("after %s the record is %v, %v", name, kept, err)
		}
	}
}

// Each copy of a write is captured, and all are sent again once later writes are in,
// as a member that had frozen would.
func TestALeaderNoticesThatEtcdHasForgottenItsWrites(t *testing.T) {
	etcd, ctx := etcdtest.Start(t), t.Context()
	table, _ := lead(t, etcd.Client)
	check(t, errors.Join(table.Put(ctx, record("a", 1)), table.Put(ctx, record("a", 2)), table.Check(ctx)))

	// A snapshot from between the two writes has the leader's key, and a count of one.
	_, removing := etcd.Client.Delete(ctx, writesKey)
	_, counting := etcd.Client.Put(ctx, writesKey, "")
	check(t, errors.Join(removing, counting))

	_, reading := table.Get(ctx, "a")
	for _, err := range []error{table.Check(ctx), reading, table.Put(ctx, record("b", 1))} {
		if !errors.Is(err, ErrNotLeader) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAWriteTakesEffectOnceHoweverLateItsCopies(t *testing.T) {
	etcd, ctx := etcdtest.Start(t), t.Context()
	table, _ := lead(t, etcd.Client)
	recorder := &recordingKV{KV: etcd.Client.KV, txns: make(chan func(context.Context) clientv3.Txn, 1000)}
	etcd.Client.KV = recorder
	check(t, errors.Join(
		table.Put(ctx, record("kept", 1)), table.Put(ctx, record("kept", 2)),
		table.Put(ctx, record("gone", 1)), table.Delete(ctx, record("gone", 1))))
	before, err := etcd.Client.Get(ctx, writesKey)
	check(t, err)
	if before.Kvs[0].Version != 4 || len(recorder.txns) < 4 {
		t.Fatalf("4 writes made %d changes in %d requests", before.Kvs[0].Version, len(recorder.txns))
	}
	for len(recorder.txns) > 0 {
		late, err := (<-recorder.txns)(ctx).Commit()
		if check(t, err); late.Header.Revision != before.Header.Revision {
			t.Fatal("a late copy changed etcd")
		}
	}
}

type recordingKV struct {
	clientv3.KV
	txns chan func(context.Context) clientv3.Txn
}

func (r *recordingKV) Txn(ctx context.Context) clientv3.Txn {
	return &recordingTxn{Txn: r.KV.Txn(ctx), kv: r}
}

type recordingTxn struct {
	clientv3.Txn
	kv    *recordingKV
	guard []clientv3.Cmp
}

func (r *recordingTxn) If(guard ...clientv3.Cmp) clientv3.Txn {
	r.guard = guard
	return r
}

func (r *recordingTxn) Then(ops ...clientv3.Op) clientv3.Txn {
	r.kv.txns <- func(ctx context.Context) clientv3.Txn { return r.kv.KV.Txn(ctx).If(r.guard...).Then(ops...) }
	return r.Txn.If(r.guard...).Then(ops...)
}

func TestWritesGetPastAMemberThatLosesItsAnswers(t *testing.T) {
	etcd, ctx := etcdtest.Start(t), t.Context()
	deaf := etcd.Relay()
	client := etcdtest.Connect(t, deaf.Address, etcd.Relay().Address)
	table, _ := lead(t, client)
	deaf.Freeze(false, true)
	defer deaf.Break()
	writes := int64(0)
	for ; writes < 6 || !deaf.Holding() && writes < 10_000; writes++ { // the client may not have dialled that member yet
		check(t, table.Put(ctx, record("a", uint64(writes))))
	}
	stored, err := etcd.Client.Get(ctx, jobsPrefix+"a")
	if check(t, err); stored.Kvs[0].Version != writes || !deaf.Holding() {
		t.Errorf("%d writes made %d changes; answers were lost: %t", writes, stored.Kvs[0].Version, deaf.Holding())
	}
}

func TestIndexesFollowTheRecords(t *testing.T) {
	etcd, ctx := etcdtest.Start(t), t.Context()
	table, _ := lead(t, etcd.Client)
	var all []*storev1.JobRecord
	var unfinished, ended []string
	for i := range 2*pageSize + 30 {
		r := record(fmt.Sprintf("%03d", i), 1)
		check(t, table.Put(ctx, r))
		if all = append(all, r); i%2 == 0 {
			unfinished = append(unfinished, r.GetJob().GetId())
			continue
		}
		r.Job.EndTime = timestamppb.New(time.Unix(int64(1000-i), 0))
		check(t, table.Put(ctx, r))
		ended = slices.Insert(ended, 0, r.GetJob().GetId())
	}
	if got := ids(t, table.Unfinished(ctx)); !slices.Equal(got, unfinished) {
		t.Errorf("the unfinished jobs are %v", got)
	}
	if got := ids(t, table.Ended(ctx, time.Unix(0, 0), time.Unix(999, 0))); !slices.Equal(got, ended[:len(ended)-1]) {
		t.Errorf("the jobs that ended before the last are %v", got)
	}
	if got := ids(t, table.After(ctx, "009")); len(got) != len(all)-10 || got[0] != "010" {
		t.Errorf("the jobs after the tenth are %v", got)
	}
	if made, err := table.Requested(ctx, "for-007"); err != nil || made.GetJob().GetId() != "007" {
		t.Errorf("the request made %v, %v", made, err)
	}

	for i, r := range all {
		check(t, table.Delete(ctx, r))
		if read, err := table.Reads(ctx, "data"); err != nil || read != (i < len(all)-1) {
			t.Fatalf("with %d jobs left, the dataset is read: %t, %v", len(all)-1-i, read, err)
		}
	}
	struck := 0
	for d, err := range table.Entries(ctx, DeletedJobs) {
		check(t, err)
		check(t, table.Strike(ctx, DeletedJobs, d.GetId()))
		struck++
	}
	if struck != len(all) {
		t.Errorf("%d of %d deletions were recorded", struck, len(all))
	}
	left, err := etcd.Client.Get(ctx, root, clientv3.WithPrefix())
	if check(t, err); left.Count != 2 {
		t.Errorf("more than the leader's key and the counter are left: %v", left.Kvs)
	}

	heir := record("heir", 1)
	heir.RequestId = all[0].GetRequestId()
	check(t, errors.Join(table.Put(ctx, heir), table.Delete(ctx, all[0])))
	if _, err := table.Requested(ctx, heir.GetRequestId()); err != nil {
		t.Errorf("deleting a job twice took the request id of another: %v", err)
	}
}

func TestHistoryIsCompactedUnlessEtcdIsShared(t *testing.T) {
	etcd, ctx := etcdtest.Start(t), t.Context()
	table, _ := lead(t, etcd.Client)
	check(t, table.Put(ctx, record("a", 1)))
	now, err := Compact(ctx, etcd.Client, 0)
	check(t, err)
	history := func() error {
		_, err := etcd.Client.Get(ctx, jobsPrefix+"a", clientv3.WithRev(now-1))
		return err
	}
	for _, other := range []string{"/a", "/registry/pods"} {
		_, err := etcd.Client.Put(ctx, other, "")
		check(t, err)
		if _, err := Compact(ctx, etcd.Client, now); !errors.Is(err, ErrShared) || history() != nil {
			t.Errorf("beside %s compacting gave %v, and the history %v", other, err, history())
		}
		_, err = etcd.Client.Delete(ctx, other)
		check(t, err)
	}
	for range 2 {
		if _, err := Compact(ctx, etcd.Client, now); err != nil || !errors.Is(history(), rpctypes.ErrCompacted) {
			t.Errorf("compacting gave %v, and the history %v", err, history())
		}
	}
}

func TestRestoreReplacesNothing(t *testing.T) {
	etcd, ctx := etcdtest.Start(t), t.Context()
	table, _ := lead(t, etcd.Client)
	check(t, errors.Join(table.Put(ctx, record("kept", 1)), table.Put(ctx, record("deleted", 1)), table.Delete(ctx, record("deleted", 1))))
	rival := record("rival", 2)
	rival.RequestId = "for-kept"
	for _, r := range []*storev1.JobRecord{record("kept", 2), record("deleted", 2), record("lost", 2), rival} {
		r.Job.EndTime = timestamppb.New(time.Unix(1, 0))
		check(t, Restore(ctx, etcd.Client, r))
	}
	if got := ids(t, table.Ended(ctx, time.Unix(0, 0), time.Unix(2, 0))); !slices.Equal(got, []string{"lost", "rival"}) {
		t.Errorf("the restored jobs are %v", got)
	}
	restored, err := table.Get(ctx, "rival")
	check(t, errors.Join(err, table.Delete(ctx, restored)))
	for _, id := range []string{"kept", "lost"} {
		if made, err := table.Requested(ctx, "for-"+id); err != nil || made.GetJob().GetId() != id {
			t.Errorf("the request of %s made %v, %v", id, made, err)
		}
	}
}
