package records

import (
	"context"
	"errors"
	"iter"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// deletionVersion is that of a [storev1.Deletion].
const deletionVersion = 1

// A Ledger lists deletions of one kind. Apart from the saved work of jobs that have a
// record, nothing leaves the store unless a ledger names it.
type Ledger string

// The ledgers.
const (
	// DeletedJobs has the jobs whose data may still be in the store.
	DeletedJobs Ledger = root + "deleted/jobs/"
	// DeletedDatasets has the datasets whose removal has begun.
	DeletedDatasets Ledger = root + "deleted/datasets/"
	// Uploads has the datasets that no job has named since their upload. They go if none does.
	Uploads Ledger = root + "uploads/"
)

func (l Ledger) key(id string) string { return string(l) + id }

// put gives a deletion its version and time.
func (l Ledger) put(d *storev1.Deletion) (clientv3.Op, error) {
	if d.Version = deletionVersion; d.GetCreateTime() == nil {
		d.CreateTime = timestamppb.Now()
	}
	value, err := proto.Marshal(d)
	return clientv3.OpPut(l.key(d.GetId()), string(value)), err
}

// Enter records a deletion. After an error, the table takes no more writes.
func (t *Table) Enter(ctx context.Context, l Ledger, d *storev1.Deletion) error {
	op, err := l.put(d)
	if err != nil {
		return err
	}
	return t.write(ctx, op)
}

// Strike forgets a deletion. After an error, the table takes no more writes.
func (t *Table) Strike(ctx context.Context, l Ledger, id string) error {
	return t.write(ctx, clientv3.OpDelete(l.key(id)))
}

// Drop deletes the record of a job that has ended, in a way that a full etcd accepts: it adds
// nothing. Like [Restore] it needs no election. [Dropped] must follow once there is room.
func Drop(ctx context.Context, client *clientv3.Client, record *storev1.JobRecord) error {
	if err := apply(ctx, client, deleteOp(record)); !errors.Is(err, rpctypes.ErrNoSpace) {
		return err
	}
	// etcd 3.4 refuses every transaction at its quota. The record goes last, so that a
	// deletion which breaks off can be repeated.
	for _, key := range append(indexKeys(record), jobsPrefix+record.GetJob().GetId()) {
		if err := apply(ctx, client, clientv3.OpDelete(key)); err != nil {
			return err
		}
	}
	return nil
}

// Dropped enters a job in [DeletedJobs], unless it has got its record back.
func Dropped(ctx context.Context, client *clientv3.Client, d *storev1.Deletion) error {
	enter, err := DeletedJobs.put(d)
	if err != nil {
		return err
	}
	return apply(ctx, client, clientv3.OpTxn([]clientv3.Cmp{absent(jobsPrefix + d.GetId())}, []clientv3.Op{enter}, nil))
}

// Entry returns a deletion, or nil. Only the leader gets an answer.
func (t *Table) Entry(ctx context.Context, l Ledger, id string) (d *storev1.Deletion, _ error) {
	response, err := t.readAsLeader(ctx, clientv3.OpGet(l.key(id)))
	if err != nil {
		return nil, err
	}
	if found := response.Responses[0].GetResponseRange().GetKvs(); len(found) > 0 {
		d = &storev1.Deletion{}
		err = unmarshal(found[0].Key, found[0].Value, d, deletionVersion)
	}
	return d, err
}

// Entries returns a ledger's deletions, up to the first error.
func (t *Table) Entries(ctx context.Context, l Ledger) iter.Seq2[*storev1.Deletion, error] {
	return func(yield func(*storev1.Deletion, error) bool) {
		for kv, err := range t.pairs(ctx, string(l), clientv3.GetPrefixRangeEnd(string(l)), false) {
			d := &storev1.Deletion{}
			if err == nil {
				err = unmarshal(kv.Key, kv.Value, d, deletionVersion)
			}
			if !yield(d, err) || err != nil {
				return
			}
		}
	}
}
