// Package coordinator serves geospec's public API and runs its jobs on the workers
// that are registered in etcd. It holds only small matrices: the graph and the
// basis stay on the workers, and arrays stream through it.
//
// Several coordinators may share an etcd. One is elected, and the others answer
// Unavailable until they take over.
package coordinator

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"golang.org/x/sync/errgroup"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/membership"
	"github.com/geospec/geospec/internal/records"
	"github.com/geospec/geospec/internal/rpc"
	"github.com/geospec/geospec/internal/store"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// Config describes a coordinator.
type Config struct {
	Etcd  []string // endpoints
	Store string   // the folder that the whole cluster shares
	Log   *slog.Logger

	// Lease is how long the leader may be silent before another takes over. The
	// default is 6 s.
	Lease time.Duration

	Transport rpc.Transport
	Metrics   prometheus.Registerer // may be nil
	Ready     func(bool)            // if not nil, is told whether the process can serve

	// Advertise is where other coordinators reach this one; by default the
	// listener's address.
	Advertise string

	// Retain is how long a job is kept after it ends. 0 keeps it until it is deleted.
	Retain time.Duration

	// MaxJobMemory is the most bytes that a job may need over all its workers. 0
	// sets no ceiling.
	MaxJobMemory uint64

	// CheckpointEvery, if not 0, is the time between two saves of a job's work,
	// whatever they cost.
	CheckpointEvery time.Duration
}

// coordinator implements the public services.
type coordinator struct {
	geospecv1.UnimplementedJobServiceServer
	geospecv1.UnimplementedClusterServiceServer
	geospecv1.UnimplementedDatasetServiceServer

	config   Config
	etcd     *clientv3.Client
	store    *store.Store
	log      *slog.Logger
	datasets datasetLocks
	queue    atomic.Pointer[queue] // nil unless this coordinator leads
}

// Run serves on the listener, which it closes, until ctx ends. Jobs that have not
// ended by then stay recorded, and the next leader starts them afresh.
func Run(ctx context.Context, listener net.Listener, config Config) error {
	defer listener.Close()
	blobs, err := store.Open(config.Store)
	if err != nil {
		return err
	}
	defer blobs.Close()
	etcd, err := membership.Connect(config.Etcd, config.Transport.Etcd)
	if err != nil {
		return err
	}
	defer etcd.Close()

	c := &coordinator{config: config, etcd: etcd, store: blobs, log: cmp.Or(config.Log, slog.Default())}
	lease := cmp.Or(config.Lease, membership.DefaultLease)
	server := rpc.NewServer(lease, slices.Concat(config.Transport.Server, statusInterceptors())...)
	geospecv1.RegisterJobServiceServer(server, c)
	geospecv1.RegisterClusterServiceServer(server, c)
	geospecv1.RegisterDatasetServiceServer(server, c)
	healthy := rpc.Health(server, config.Ready)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return rpc.Serve(ctx, server, listener) })
	group.Go(func() error {
		for {
			err := membership.WithLease(ctx, etcd, lease, func(ctx context.Context, session *concurrency.Session) error {
				return c.lead(ctx, session, healthy)
			})
			if fault.IsInput(err) {
				return err
			}
			if !membership.Pause(ctx) {
				return nil
			}
			c.log.Warn("standing for election again", "cause", err)
		}
	})
	return group.Wait()
}

// lead waits to be elected and then runs jobs until ctx ends.
func (c *coordinator) lead(ctx context.Context, session *concurrency.Session, healthy func(bool)) error {
	table, err := records.Lead(ctx, session)
	if err != nil {
		return err
	}
	ctx, resign := context.WithCancelCause(ctx)
	defer resign(nil)
	q, err := loadQueue(ctx, table, resign)
	if err != nil {
		return err
	}
	if q.cluster, err = table.ClusterID(ctx); err != nil {
		return err
	}
	if err := c.store.Claim(ctx, q.cluster); err != nil {
		return err
	}
	if q.workers, _, err = membership.List(ctx, c.etcd); err != nil {
		return err
	}
	c.queue.Store(q)
	defer c.queue.Store(nil)
	healthy(true)
	defer healthy(false)
	c.log.Info("leading", "waiting", len(q.jobs))

	var group errgroup.Group
	group.Go(func() error {
		membership.Watch(ctx, c.etcd, c.log, q.setWorkers)
		return nil
	})
	group.Go(func() error { return c.schedule(ctx, q) })
	group.Go(func() error { return c.sweepDatasets(ctx, q) })
	return group.Wait()
}
