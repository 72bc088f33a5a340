package membership

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const workersPrefix = "/geospec/workers/"

// Register keeps a worker listed until ctx ends, registering it again whenever its
// lease is lost. listed is told each time that changes. Once leaving is closed, the
// listing says so.
func Register(
	ctx context.Context, client *clientv3.Client, lease time.Duration, worker *geospecv1.Worker,
	leaving <-chan struct{}, log *slog.Logger, listed func(bool),
) error {
	worker = proto.CloneOf(worker)
	doubt := func(silent bool) {
		if silent {
			log.Warn("etcd does not answer")
		}
	}
	for logged := ""; ; {
		err := WithLease(ctx, client, lease, doubt, func(ctx context.Context, lease clientv3.LeaseID) error {
			if err := list(ctx, client, lease, worker); err != nil {
				return err
			}
			log.Info("registered", "id", worker.GetId(), "address", worker.GetAddress())
			logged = ""
			listed(true)
			defer listed(false)
			select {
			case <-leaving:
				worker.Leaving, leaving = true, nil
				if err := list(ctx, client, lease, worker); err != nil {
					return err
				}
			case <-ctx.Done():
			}
			<-ctx.Done()
			return context.Cause(ctx)
		})
		if !Pause(ctx) {
			return nil
		}
		if err.Error() != logged {
			logged = err.Error()
			log.Warn("registering again", "cause", err)
		}
	}
}

func list(ctx context.Context, client *clientv3.Client, lease clientv3.LeaseID, worker *geospecv1.Worker) error {
	value, err := proto.Marshal(worker)
	if err != nil {
		return err
	}
	key := workersPrefix + worker.GetId()
	var first []clientv3.Cmp // a late copy of the first listing must not undo the second
	if !worker.GetLeaving() {
		first = append(first, clientv3.Compare(clientv3.LeaseValue(key), "!=", lease))
	}
	_, err = Call(ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return client.Txn(ctx).If(first...).Then(clientv3.OpPut(key, string(value), clientv3.WithLease(lease))).Commit()
	})
	return err
}

// List returns the live workers, by id, and the revision at which they were read.
func List(ctx context.Context, client *clientv3.Client) ([]*geospecv1.Worker, int64, error) {
	response, err := Get(ctx, client, workersPrefix, clientv3.WithPrefix())
	if err != nil {
		return nil, 0, err
	}
	workers := make([]*geospecv1.Worker, len(response.Kvs))
	for i, kv := range response.Kvs {
		workers[i] = &geospecv1.Worker{}
		if err := proto.Unmarshal(kv.Value, workers[i]); err != nil {
			return nil, 0, fmt.Errorf("reading %s in etcd: %w", kv.Key, err)
		}
	}
	return workers, response.Header.Revision, nil
}

// Remove unlists a worker that is known to be dead, ahead of its lease.
func Remove(ctx context.Context, client *clientv3.Client, id string) error {
	response, err := Get(ctx, client, workersPrefix+id)
	if err != nil || len(response.Kvs) == 0 {
		return err
	}
	return Revoke(ctx, client, clientv3.LeaseID(response.Kvs[0].Lease))
}

// Watch tells changed of the live workers now and after each change, until ctx ends.
func Watch(ctx context.Context, client *clientv3.Client, log *slog.Logger, changed func([]*geospecv1.Worker)) {
	same := func(a, b *geospecv1.Worker) bool { return proto.Equal(a, b) }
	for known := []*geospecv1.Worker(nil); ctx.Err() == nil; {
		workers, revision, err := List(ctx, client)
		if err != nil {
			if Pause(ctx) {
				log.Warn("watching the workers", "error", err)
			}
			continue
		}
		if known == nil || !slices.EqualFunc(known, workers, same) {
			known = workers
			changed(workers)
		}
		AwaitChange(ctx, client, workersPrefix, revision)
	}
}
