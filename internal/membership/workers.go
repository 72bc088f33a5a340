package membership

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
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
	for {
		err := WithLease(ctx, client, lease, func(ctx context.Context, session *concurrency.Session) error {
			if err := list(ctx, session, worker); err != nil {
				return err
			}
			log.Info("registered", "id", worker.GetId(), "address", worker.GetAddress())
			listed(true)
			defer listed(false)
			select {
			case <-leaving:
				worker.Leaving, leaving = true, nil
				if err := list(ctx, session, worker); err != nil {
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
		log.Warn("registering again", "cause", err)
	}
}

func list(ctx context.Context, session *concurrency.Session, worker *geospecv1.Worker) error {
	value, err := proto.Marshal(worker)
	if err != nil {
		return err
	}
	call, done := Call(ctx)
	defer done()
	_, err = session.Client().Put(call, workersPrefix+worker.GetId(), string(value), clientv3.WithLease(session.Lease()))
	return err
}

// List returns the live workers, by id, and the revision at which they were read.
func List(ctx context.Context, client *clientv3.Client) ([]*geospecv1.Worker, int64, error) {
	call, done := Call(ctx)
	defer done()
	response, err := client.Get(call, workersPrefix, clientv3.WithPrefix())
	if err != nil {
		return nil, 0, fmt.Errorf("listing the workers in etcd: %w", err)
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

// Watch tells changed of the live workers now and after each change, until ctx ends.
func Watch(ctx context.Context, client *clientv3.Client, log *slog.Logger, changed func([]*geospecv1.Worker)) {
	for ctx.Err() == nil {
		workers, revision, err := List(ctx, client)
		if err == nil {
			changed(workers)
			err = awaitChange(ctx, client, revision)
		}
		if err != nil && Pause(ctx) {
			log.Warn("watching the workers", "error", err)
		}
	}
}

// awaitChange waits for any change after a revision. Listing anew each time also
// covers a watch that has been compacted.
func awaitChange(ctx context.Context, client *clientv3.Client, revision int64) error {
	ctx, stop := context.WithCancel(clientv3.WithRequireLeader(ctx))
	defer stop()
	response, open := <-client.Watch(ctx, workersPrefix, clientv3.WithPrefix(), clientv3.WithRev(revision+1))
	if !open {
		return errors.New("etcd closed the watch")
	}
	return response.Err()
}
