package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/geospec/geospec/internal/cluster/membership"
)

// Table is the job records, as one leader sees them.
type Table struct {
	client   *clientv3.Client
	election string // the leader's key
	term     int64  // the revision that created it

	mu     sync.Mutex   // held across a write
	writes atomic.Int64 // the version of writesKey, as last known
	broken bool         // a write may or may not have happened
}

// Lead stands for election under a lease, and waits to win. The oldest candidate
// leads. Meanwhile follow is told the leader's address, again and again.
func Lead(ctx context.Context, client *clientv3.Client, lease clientv3.LeaseID, address string, follow func(address string)) (*Table, error) {
	t := &Table{client: client, election: fmt.Sprintf("%s%x", leaderPrefix, lease)}
	_, err := membership.Call(ctx, func(ctx context.Context) (*clientv3.PutResponse, error) {
		return client.Put(ctx, t.election, address, clientv3.WithLease(lease))
	})
	if err != nil {
		return nil, fmt.Errorf("standing for election: %w", err)
	}
	for t.term == 0 {
		oldest, err := membership.Get(ctx, client, leaderPrefix, clientv3.WithFirstCreate()...)
		switch {
		case err != nil:
			return nil, err
		case len(oldest.Kvs) == 0:
			return nil, errors.New("the candidacy has gone from etcd")
		case string(oldest.Kvs[0].Key) == t.election:
			t.term = oldest.Kvs[0].CreateRevision
		default:
			follow(string(oldest.Kvs[0].Value))
			membership.AwaitChange(ctx, client, leaderPrefix, oldest.Header.Revision)
		}
	}
	counter, err := membership.Get(ctx, client, writesKey)
	if err != nil {
		return nil, err
	}
	if len(counter.Kvs) > 0 {
		t.writes.Store(counter.Kvs[0].Version)
	}
	return t, nil
}

// write applies the operations together and exactly once, however long etcd takes.
// Every write also bumps a counter, and expects the count that its predecessor left.
// So a second copy does nothing, even one that a frozen member releases much later.
// After an error the write may or may not happen, and the table takes no more.
func (t *Table) write(ctx context.Context, ops ...clientv3.Op) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	count := t.writes.Load()
	if t.broken || ctx.Err() != nil {
		return ErrNotLeader
	}
	t.broken = true
	ops = append(slices.Clip(ops), clientv3.OpPut(writesKey, ""))
	response, err := membership.Call(ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		once := clientv3.OpTxn([]clientv3.Cmp{clientv3.Compare(clientv3.Version(writesKey), "=", count)}, ops, nil)
		return t.client.Txn(ctx).If(t.leading()...).Then(once).Commit()
	})
	if err != nil {
		return fmt.Errorf("writing to etcd: %w", err)
	}
	if !response.Succeeded {
		return ErrNotLeader
	}
	t.writes.Store(count + 1)
	t.broken = false
	return nil
}

// leading holds while this coordinator leads, and etcd has all that it has written. An etcd
// that is restored from a snapshot has the leader's key and lease, but a lower count, for
// which every write would be taken for a second copy.
func (t *Table) leading() []clientv3.Cmp {
	return []clientv3.Cmp{
		clientv3.Compare(clientv3.CreateRevision(t.election), "=", t.term),
		clientv3.Compare(clientv3.Version(writesKey), ">", t.writes.Load()-1),
	}
}

// Check fails with [ErrNotLeader] unless this coordinator still leads.
func (t *Table) Check(ctx context.Context) error {
	_, err := t.readAsLeader(ctx)
	return err
}

// get reads one key, as the leader unless the table is a [View].
func (t *Table) get(ctx context.Context, key string) (*clientv3.GetResponse, error) {
	if t.election == "" {
		return membership.Get(ctx, t.client, key)
	}
	response, err := t.readAsLeader(ctx, clientv3.OpGet(key))
	if err != nil {
		return nil, err
	}
	return (*clientv3.GetResponse)(response.Responses[0].GetResponseRange()), nil
}

// readAsLeader reads only if this coordinator still leads.
func (t *Table) readAsLeader(ctx context.Context, ops ...clientv3.Op) (*clientv3.TxnResponse, error) {
	response, err := membership.Call(ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return t.client.Txn(ctx).If(t.leading()...).Then(ops...).Commit()
	})
	if err != nil {
		return nil, fmt.Errorf("reading from etcd: %w", err)
	}
	if !response.Succeeded {
		return nil, ErrNotLeader
	}
	return response, nil
}
