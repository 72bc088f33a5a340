package records

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/membership"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// Known reports whether a job has a record, or a recorded deletion.
func Known(ctx context.Context, client *clientv3.Client, id string) (bool, error) {
	response, err := membership.Call(ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return client.Txn(ctx).If(unknown(id)...).Commit()
	})
	if err != nil {
		return false, fmt.Errorf("reading from etcd: %w", err)
	}
	return !response.Succeeded, nil
}

func unknown(id string) []clientv3.Cmp {
	return []clientv3.Cmp{absent(jobsPrefix + id), absent(DeletedJobs.key(id))}
}

// Restore adds the record of a job that has ended, unless the job is [Known]. It needs no
// election, since it replaces nothing and a leader keeps no ended job in memory. If
// another job has taken the record's request id, that job keeps it.
func Restore(ctx context.Context, client *clientv3.Client, record *storev1.JobRecord) error {
	bare := proto.CloneOf(record)
	bare.RequestId, bare.RequestSha256 = "", nil
	with, err := putOps(record)
	if err != nil {
		return err
	}
	without, err := putOps(bare)
	if err != nil {
		return err
	}
	add := clientv3.OpTxn([]clientv3.Cmp{absent(requestsPrefix + record.GetRequestId())}, with, without)
	return apply(ctx, client, clientv3.OpTxn(unknown(record.GetJob().GetId()), []clientv3.Op{add}, nil))
}

// apply makes a write that is safe to repeat, and that any process may make.
func apply(ctx context.Context, client *clientv3.Client, op clientv3.Op) error {
	_, err := membership.Call(ctx, func(ctx context.Context) (clientv3.OpResponse, error) { return client.Do(ctx, op) })
	if err != nil {
		return fmt.Errorf("writing to etcd: %w", err)
	}
	return nil
}
