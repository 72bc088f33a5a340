package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/geospec/geospec/internal/membership"
)

// Table is the job records, as one leader sees them.
type Table struct {
	client   *clientv3.Client
	election string // the leader's key

	mu     sync.Mutex // held across a write
	writes int64      // the version of writesKey, or -1 once it is unknown
	term   int64      // the revision that created the leader's key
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
		t.writes = counter.Kvs[0].Version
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
	count := t.writes
	if count < 0 || ctx.Err() != nil {
		return ErrNotLeader
	}
	t.writes = -1
	ops = append(slices.Clip(ops), clientv3.OpPut(writesKey, ""))
	response, err := membership.Call(ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		once := clientv3.OpTxn([]clientv3.Cmp{clientv3.Compare(clientv3.Version(writesKey), "=", count)}, ops, nil)
		return t.client.Txn(ctx).If(t.leading()).Then(once).Commit()
	})
	if err != nil {
		return fmt.Errorf("writing to etcd: %w", err)
	}
	if !response.Succeeded {
		return ErrNotLeader
	}
	t.writes = count + 1
	return nil
}

func (t *Table) leading() clientv3.Cmp {
	return clientv3.Compare(clientv3.CreateRevision(t.election), "=", t.term)
}

// readAsLeader reads only if this coordinator still leads.
func (t *Table) readAsLeader(ctx context.Context, ops ...clientv3.Op) (*clientv3.TxnResponse, error) {
	response, err := membership.Call(ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return t.client.Txn(ctx).If(t.leading()).Then(ops...).Commit()
	})
	if err != nil {
		return nil, fmt.Errorf("reading from etcd: %w", err)
	}
	if !response.Succeeded {
		return nil, ErrNotLeader
	}
	return response, nil
}
