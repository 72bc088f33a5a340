// Package records keeps the jobs in etcd. Only the elected coordinator writes
// them, and each write checks that it still leads.
package records

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/membership"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// Version is that of a job's record and of its stored arrays.
const Version = 1

const (
	jobsPrefix   = "/geospec/jobs/"
	leaderPrefix = "/geospec/leader"
	clusterKey   = "/geospec/cluster"
)

// Errors that callers tell apart.
var (
	ErrNotFound  = errors.New("no such job")
	ErrNotLeader = errors.New("this coordinator no longer leads")
)

// Table is the job records, as one leader sees them.
type Table struct {
	client  *clientv3.Client
	leading clientv3.Cmp
}

// Lead waits until the session wins the election.
func Lead(ctx context.Context, session *concurrency.Session) (*Table, error) {
	election := concurrency.NewElection(session, leaderPrefix)
	if err := election.Campaign(ctx, ""); err != nil {
		return nil, fmt.Errorf("standing for election: %w", err)
	}
	return &Table{
		client:  session.Client(),
		leading: clientv3.Compare(clientv3.CreateRevision(election.Key()), "=", election.Rev()),
	}, nil
}

func (t *Table) write(ctx context.Context, op clientv3.Op) error {
	call, done := membership.Call(ctx)
	defer done()
	response, err := t.client.Txn(call).If(t.leading).Then(op).Commit()
	if err != nil {
		return fmt.Errorf("writing to etcd: %w", err)
	}
	if !response.Succeeded {
		return ErrNotLeader
	}
	return nil
}

// ClusterID returns the id that the first leader gave the cluster.
func (t *Table) ClusterID(ctx context.Context) (string, error) {
	call, done := membership.Call(ctx)
	defer done()
	response, err := t.client.Get(call, clusterKey)
	if err != nil {
		return "", fmt.Errorf("reading from etcd: %w", err)
	}
	if len(response.Kvs) > 0 {
		return string(response.Kvs[0].Value), nil
	}
	id := rand.Text()
	return id, t.write(ctx, clientv3.OpPut(clusterKey, id))
}

// Put stores a record, which must have this package's [Version].
func (t *Table) Put(ctx context.Context, record *storev1.JobRecord) error {
	value, err := proto.Marshal(record)
	if err != nil {
		return err
	}
	return t.write(ctx, clientv3.OpPut(jobsPrefix+record.GetJob().GetId(), string(value)))
}

// Delete removes a record.
func (t *Table) Delete(ctx context.Context, id string) error {
	return t.write(ctx, clientv3.OpDelete(jobsPrefix+id))
}

// Get returns a record.
func (t *Table) Get(ctx context.Context, id string) (*storev1.JobRecord, error) {
	found, _, err := t.read(ctx, jobsPrefix+id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return found[0], nil
}

// Page returns up to limit records whose ids follow after, and whether there are more.
func (t *Table) Page(ctx context.Context, after string, limit int) ([]*storev1.JobRecord, bool, error) {
	return t.read(ctx, jobsPrefix+after+"\x00",
		clientv3.WithRange(clientv3.GetPrefixRangeEnd(jobsPrefix)), clientv3.WithLimit(int64(limit)))
}

// Each visits every record in the order of ids.
func (t *Table) Each(ctx context.Context, visit func(*storev1.JobRecord)) error {
	for after, more := "", true; more; {
		var page []*storev1.JobRecord
		var err error
		if page, more, err = t.Page(ctx, after, 256); err != nil {
			return err
		}
		for _, record := range page {
			after = record.GetJob().GetId()
			visit(record)
		}
	}
	return nil
}

func (t *Table) read(ctx context.Context, key string, opts ...clientv3.OpOption) ([]*storev1.JobRecord, bool, error) {
	call, done := membership.Call(ctx)
	defer done()
	response, err := t.client.Get(call, key, opts...)
	if err != nil {
		return nil, false, fmt.Errorf("reading from etcd: %w", err)
	}
	found := make([]*storev1.JobRecord, len(response.Kvs))
	for i, kv := range response.Kvs {
		found[i] = &storev1.JobRecord{}
		if err := proto.Unmarshal(kv.Value, found[i]); err != nil {
			return nil, false, fmt.Errorf("reading %s in etcd: %w", kv.Key, err)
		}
		if version := found[i].GetVersion(); version != Version {
			return nil, false, fmt.Errorf("%s in etcd has format version %d, and this release reads %d", kv.Key, version, Version)
		}
	}
	return found, response.More, nil
}
