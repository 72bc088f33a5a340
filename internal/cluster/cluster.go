// Package cluster runs all the roles on one machine: an embedded etcd, a
// coordinator, and workers.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/coordinator"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/rpc"
)

// Config describes a cluster.
type Config struct {
	Workers int
	Listen  string // the coordinator's address; by default a free port on loopback
	Data    string // where jobs and results persist; by default they end with the cluster
	Log     *slog.Logger
	Lease   time.Duration // the coordinator's, if not the default

	// Coordinator holds the coordinator's other settings. The cluster fills in its
	// etcd, store, log and lease.
	Coordinator coordinator.Config

	// RunWorker runs one worker until ctx ends.
	RunWorker func(ctx context.Context, c *Cluster) error
}

// Cluster is a running cluster.
type Cluster struct {
	Address string // the coordinator's
	Etcd    string // the endpoint
	Store   string
	Scratch string // a private folder, which Close removes

	// Exited receives the error of each worker, or of the coordinator, that ends
	// before Close.
	Exited chan error

	cleanups []func() error
}

// Start returns once the coordinator leads and all the workers have registered.
func Start(ctx context.Context, config Config) (c *Cluster, err error) {
	c = &Cluster{Exited: make(chan error, config.Workers+1)}
	if err := c.start(ctx, config); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, config Config) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(config.Listen, "127.0.0.1:0"))
	if err != nil {
		return fault.Input(err)
	}
	c.Address = listener.Addr().String()
	c.onClose(func() error {
		_ = listener.Close() // the coordinator has closed it, if it ever ran
		return nil
	})
	if c.Scratch, err = os.MkdirTemp("", "geospec-"); err != nil {
		return err
	}
	c.onClose(func() error { return os.RemoveAll(c.Scratch) })
	if c.Scratch, err = filepath.Abs(c.Scratch); err != nil {
		return err
	}
	data := cmp.Or(config.Data, c.Scratch)
	if err := c.lock(data); err != nil {
		return err
	}
	if c.Store, err = filepath.Abs(filepath.Join(data, "store")); err != nil {
		return err
	}
	etcd, endpoint, err := startEtcd(ctx, filepath.Join(data, "records"), c.Scratch, config.Data != "")
	if err != nil {
		return err
	}
	c.Etcd = endpoint
	c.onClose(func() error {
		etcd.Close()
		return nil
	})

	// The coordinator stops first, so that it does not take the workers' leaving
	// for the failure of a job.
	c.runRoles(ctx, config.Workers, func(ctx context.Context) error { return config.RunWorker(ctx, c) })
	c.runRoles(ctx, 1, func(ctx context.Context) error {
		settings := config.Coordinator
		settings.Etcd, settings.Store, settings.Log, settings.Lease = []string{c.Etcd}, c.Store, config.Log, config.Lease
		return coordinator.Run(ctx, listener, settings)
	})
	return c.awaitWorkers(ctx, config.Workers, config.Coordinator.Transport)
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
	return nil
}

// runRoles runs count copies of a role until Close.
func (c *Cluster) runRoles(ctx context.Context, count int, run func(context.Context) error) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var group sync.WaitGroup
	for range count {
		group.Go(func() {
			if err := run(ctx); ctx.Err() == nil {
				c.Exited <- cmp.Or(err, errors.New("a worker was stopped"))
			}
		})
	}
	c.onClose(func() error {
		stop()
		group.Wait()
		return nil
	})
}

func (c *Cluster) awaitWorkers(ctx context.Context, count int, transport rpc.Transport) error {
	api, err := client.New(c.Address, transport.ToCoordinator...)
	if err != nil {
		return err
	}
	defer api.Close()
	for {
		if workers, err := api.Workers(ctx); err == nil && len(workers) >= count {
			return nil
		}
		select {
		case err := <-c.Exited:
			return fmt.Errorf("starting the cluster: %w", err)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (c *Cluster) onClose(cleanup func() error) { c.cleanups = append(c.cleanups, cleanup) }

// Close stops everything and waits for it.
func (c *Cluster) Close() error {
	var err error
	for _, cleanup := range slices.Backward(c.cleanups) {
		err = errors.Join(err, cleanup())
	}
	c.cleanups = nil
	return err
}
