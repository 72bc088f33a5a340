// Package cluster runs all the roles on one machine: an embedded etcd, a
// coordinator, and workers.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/coordinator"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/fault"
)

// tendEvery is the time between two looks at the disk.
const tendEvery = 500 * time.Millisecond

// Config describes a cluster.
type Config struct {
	Workers int
	Listen  string // the coordinator's address; by default a private socket
	Data    string // where jobs and results persist; by default they end with the cluster
	Log     *slog.Logger
	Lease   time.Duration // the coordinator's, if not the default

	EtcdQuota int64 // the bytes that the embedded etcd may hold, if not the default

	// Coordinator holds the coordinator's other settings. The cluster fills in its
	// etcd, store, log and lease, and tells its Ready false while there is no worker.
	Coordinator coordinator.Config

	// RunWorker runs one worker until ctx ends.
	RunWorker func(ctx context.Context, c *Cluster) error

	// Replace says whether another worker runs in the place of one that ends.
	Replace Replacement
}

// Cluster is a running cluster.
type Cluster struct {
	Address string // the coordinator's
	Etcd    string // the endpoint
	Store   string
	Scratch string // a private folder, which Close removes

	// Exited receives the error of etcd, the coordinator, or each worker that is not
	// replaced, if it ends before Close.
	Exited chan error

	client   *clientv3.Client
	fatal    *etcdFatal
	sockets  atomic.Int64
	started  atomic.Bool
	cleanups []func() error
}

func newCluster(workers int) *Cluster {
	const otherRoles = 3 // the coordinator, and etcd's server and its fatal error
	return &Cluster{Exited: make(chan error, workers+otherRoles), fatal: newEtcdFatal()}
}

// Start returns once the coordinator leads and all the workers have registered, or etcd proves
// too full for that.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	c := newCluster(config.Workers)
	config.Log = cmp.Or(config.Log, slog.Default())
	ctx, release := c.untilFatal(ctx)
	defer release()
	if err := c.start(ctx, config); err != nil {
		return nil, errors.Join(c.blame(err), c.Close())
	}
	context.AfterFunc(c.fatal, func() { c.Exited <- context.Cause(c.fatal) })
	return c, nil
}

// untilFatal returns a context that also ends if etcd fails, when calls to it would hang.
func (c *Cluster) untilFatal(ctx context.Context) (context.Context, func()) {
	ctx, release := context.WithCancel(ctx)
	context.AfterFunc(c.fatal, release)
	return ctx, release
}

// blame returns etcd's failure in the place of an error that follows from it.
func (c *Cluster) blame(err error) error { return cmp.Or(context.Cause(c.fatal), err) }

// open makes the folders and starts etcd.
func (c *Cluster) open(ctx context.Context, config Config) (err error) {
	reserve, durable := filepath.Join(config.Data, "reserve"), config.Data != ""
	if durable {
		if err := c.lock(config.Data); err != nil {
			return err
		}
		_ = os.Truncate(reserve, 0) // before the scratch folder, which may be on the same full disk
		c.onClose(func() error {
			adjustReserve(reserve) // what etcd has given up is for the next start
			return nil
		})
	}
	if err := c.makeScratch(); err != nil {
		return err
	}
	data := cmp.Or(config.Data, c.Scratch)
	if c.Store, err = filepath.Abs(filepath.Join(data, "store")); err != nil {
		return err
	}
	if err := c.startEtcd(ctx, filepath.Join(data, "records"), durable, config.EtcdQuota); err != nil {
		return err
	}
	if durable {
		c.every(ctx, func() { adjustReserve(reserve) })
	}
	return nil
}

// listen opens the coordinator's address.
func (c *Cluster) listen(ctx context.Context, address string) (_ net.Listener, err error) {
	if address == "" {
		if address, err = c.socket("api"); err != nil {
			return nil, err
		}
	}
	listener, err := rpc.Listen(ctx, address)
	if err != nil {
		return nil, fault.Input(err)
	}
	c.Address = rpc.Address(listener)
	c.onClose(func() error {
		_ = listener.Close() // the coordinator has closed it, if it ever ran
		return nil
	})
	return listener, nil
}

func (c *Cluster) start(ctx context.Context, config Config) error {
	if err := c.open(ctx, config); err != nil {
		return err
	}
	listener, err := c.listen(ctx, config.Listen)
	if err != nil {
		return err
	}
	ready := &readiness{tell: config.Coordinator.Ready}
	if ready.tell != nil {
		config.Coordinator.Ready = ready.setServing
	}

	// The coordinator stops first, so that it does not take the workers' leaving
	// for the failure of a job.
	c.runRoles(ctx, config.Workers, func(ctx context.Context) error { return c.superviseWorker(ctx, config) })
	c.runRoles(ctx, 1, func(ctx context.Context) error {
		settings := config.Coordinator
		settings.Etcd, settings.Store, settings.Log, settings.Lease = []string{c.Etcd}, c.Store, config.Log, config.Lease
		settings.Advertise = c.Address
		return coordinator.Run(ctx, listener, settings)
	})
	api, err := client.New(c.Address, config.Coordinator.Transport.ToCoordinator...)
	if err != nil {
		return err
	}
	defer api.Close()
	defer c.started.Store(true)
	if err = c.awaitWorkers(ctx, config.Workers, api); err == nil && ready.tell != nil {
		c.followWorkers(ctx, ready, config.Workers, config.Log)
	}
	return err
}

// lock claims a data folder, in which a second etcd would wait for ever.
func (c *Cluster) lock(data string) error {
	if err := os.MkdirAll(data, 0o700); err != nil {
		return fault.Inputf("making the data folder: %w", err)
	}
	lock, err := fileutil.TryLockFile(filepath.Join(data, "lock"), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fileutil.ErrLocked) {
		return fault.Inputf("another geospec is using the data folder %s", data)
	} else if err != nil {
		return fault.Inputf("locking the data folder: %w", err)
	}
	c.onClose(lock.Close)
	if folder, err := filepath.EvalSymlinks(data); err == nil {
		folder, _ = filepath.Abs(folder)
		_ = os.Remove(scratchLock(folder)) // a killed cluster's scratch folder is litter no more
	}
	return nil
}

// runRoles runs count copies of a role until Close.
func (c *Cluster) runRoles(ctx context.Context, count int, run func(context.Context) error) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var group sync.WaitGroup
	for range count {
		group.Go(func() {
			if err := run(ctx); ctx.Err() == nil {
				c.Exited <- err
			}
		})
	}
	c.onClose(func() error {
		stop()
		group.Wait()
		return nil
	})
}

// every calls tend now, and then regularly until Close.
func (c *Cluster) every(ctx context.Context, tend func()) {
	tend()
	c.runRoles(ctx, 1, func(ctx context.Context) error {
		for ticks := time.Tick(tendEvery); ; tend() {
			select {
			case <-ticks:
			case <-ctx.Done():
				return nil
			}
		}
	})
}

func (c *Cluster) onClose(cleanup func() error) { c.cleanups = append(c.cleanups, cleanup) }

// Close stops everything and waits for it.
func (c *Cluster) Close() error {
	var err error
	known := c.fatal.Err() != nil // from Start or Exited
	for _, cleanup := range slices.Backward(c.cleanups) {
		err = errors.Join(err, cleanup())
	}
	if c.cleanups = nil; !known {
		err = errors.Join(err, context.Cause(c.fatal))
	}
	return err
}
