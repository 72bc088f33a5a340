// Package coordinator serves geospec's public API and runs its jobs on the workers
// that are registered in etcd. It holds only small matrices: the graph and the
// basis stay on the workers, and arrays stream through it.
//
// Several coordinators may share an etcd. One is elected, and the others forward
// their calls to it until they take over.
package coordinator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/fault"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// claimTimeout is how long a new leader waits for the store before it lets another
// coordinator try.
const claimTimeout = 15 * time.Second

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

	// Memory is the bytes that jobs' small matrices may take here. 0 sets no limit.
	Memory uint64

	// SharedCores, if not 0, says that all the workers are on one machine with so many.
	SharedCores int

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
	metrics  *metrics
	router   router
	handlers sync.WaitGroup // of unary calls, which may outlive their callers

	datasets, requests locks         // by id
	sampling           chan struct{} // a slot for each request that may sample vectors
	squeezing          rate.Sometimes
}

// Run serves on the listener, which it closes, until ctx ends. Jobs that have not
// ended by then stay recorded, for the next leader.
func Run(ctx context.Context, listener net.Listener, config Config) error {
	defer listener.Close()
	if config.Retain < 0 {
		return fault.Inputf("--retain must not be negative")
	}
	blobs, err := store.Open(config.Store)
	if err != nil {
		return err
	}
	defer blobs.Close()
	blobs.Log = cmp.Or(config.Log, slog.Default())
	etcd, err := membership.Connect(config.Etcd, config.Transport.Etcd)
	if err != nil {
		return err
	}
	defer etcd.Close()
	config.Advertise = cmp.Or(config.Advertise, listener.Addr().String())
	config.Lease = cmp.Or(config.Lease, membership.DefaultLease)

	c := &coordinator{
		config: config, etcd: etcd, store: blobs, log: cmp.Or(config.Log, slog.Default()),
		sampling: make(chan struct{}, maxSampling), squeezing: rate.Sometimes{Interval: time.Second},
	}
	defer c.handlers.Wait()
	c.metrics = newMetrics(&c.router)
	server := rpc.NewServer(config.Lease, slices.Concat(config.Transport.Server, c.interceptors())...)
	geospecv1.RegisterJobServiceServer(server, c)
	geospecv1.RegisterClusterServiceServer(server, c)
	geospecv1.RegisterDatasetServiceServer(server, c)
	c.router.healthy = rpc.Health(server, config.Ready)
	if config.Metrics != nil {
		if err := config.Metrics.Register(c.metrics); err != nil {
			return err
		}
		defer config.Metrics.Unregister(c.metrics)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return rpc.Serve(ctx, server, listener) })
	group.Go(func() error {
		trimWhenIdle(ctx)
		return nil
	})
	group.Go(func() error {
		c.mindQuota(ctx)
		return nil
	})
	group.Go(func() error {
		for {
			err := membership.WithLease(ctx, etcd, config.Lease, c.doubt, c.stand)
			if fault.IsInput(err) {
				return err
			}
			if !membership.Pause(ctx) {
				return nil
			}
			if !errors.Is(err, rpctypes.ErrNoSpace) { // which mindQuota reports
				c.log.Warn("standing for election again", "cause", err)
			}
		}
	})
	return group.Wait()
}

// doubt is told whether etcd has been silent for so long that another coordinator
// may lead. Jobs go on meanwhile, which is safe as every write is fenced.
func (c *coordinator) doubt(silent bool) {
	if silent {
		c.log.Warn("etcd does not answer")
	} else {
		c.log.Info("etcd answers again")
	}
	c.router.change(func() { c.router.doubt = silent })
}

// stand follows the leader until it is elected itself, and then leads until ctx ends.
func (c *coordinator) stand(ctx context.Context, lease clientv3.LeaseID) error {
	c.router.change(func() { c.router.doubt = false })
	f := follower{coordinator: c}
	table, err := records.Lead(ctx, c.etcd, lease, c.config.Advertise, func(address string) { f.follow(ctx, address) })
	if f.stop(); err != nil {
		return err
	}
	ctx, resign := context.WithCancelCause(ctx)
	defer resign(nil)
	q := &queue{ctx: ctx, resign: resign, table: table, store: c.store, metrics: c.metrics}
	if err := c.takeOver(q); err != nil {
		return err
	}
	c.log.Info("leading", "waiting", len(q.jobs))
	c.router.change(func() { c.router.queue = q })

	var group sync.WaitGroup
	group.Go(func() { membership.Watch(ctx, c.etcd, c.log, q.setWorkers) })
	group.Go(func() { resign(c.schedule(ctx, q)) })
	c.startUpkeep(&group, q)
	<-ctx.Done()
	c.router.change(func() { c.router.queue = nil })
	group.Wait()
	return context.Cause(ctx)
}

// takeOver fills a new leader's queue.
func (c *coordinator) takeOver(q *queue) (err error) {
	if err := q.claimStore(); err != nil {
		return err
	}
	if q.workers, _, err = membership.List(q.ctx, c.etcd); err != nil {
		return err
	}
	return q.load()
}

// claimStore claims a store once in a cluster's life. After that an empty folder is a
// volume that is not mounted.
func (q *queue) claimStore() (err error) {
	var claimed bool
	if q.cluster, claimed, err = q.table.Cluster(q.ctx); err != nil {
		return err
	}
	ctx, done := context.WithTimeoutCause(q.ctx, claimTimeout, store.ErrUnavailable)
	defer done()
	if claimed {
		return q.store.Reclaim(ctx, q.cluster)
	}
	if err := q.store.Claim(ctx, q.cluster); err != nil {
		return err
	}
	return q.table.Claimed(q.ctx)
}
