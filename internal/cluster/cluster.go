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
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/coordinator"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/membership"
)

const scratchPrefix = "geospec-"

// Config describes a cluster.
type Config struct {
	Workers int
	Listen  string // the coordinator's address; by default a free port on loopback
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

	// Exited receives the error of the coordinator, or of each worker that is not
	// replaced, if it ends before Close.
	Exited chan error

	client   *clientv3.Client
	started  atomic.Bool
	cleanups []func() error
}

// Start returns once the coordinator leads and all the workers have registered.
func Start(ctx context.Context, config Config) (c *Cluster, err error) {
	c = &Cluster{Exited: make(chan error, config.Workers+1)}
	config.Log = cmp.Or(config.Log, slog.Default())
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
	if c.Scratch, err = os.MkdirTemp("", scratchPrefix); err != nil {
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
	if err := c.replaceScratch(ctx, data); err != nil {
		return err
	}
	if c.Store, err = filepath.Abs(filepath.Join(data, "store")); err != nil {
		return err
	}
	etcd, endpoint, err := startEtcd(ctx, filepath.Join(data, "records"), c.Scratch, config.Data != "", config.EtcdQuota)
	if err != nil {
		return err
	}
	c.Etcd = endpoint
	c.onClose(func() error {
		etcd.Close()
		return nil
	})
	if c.client, err = membership.Connect([]string{endpoint}, nil); err != nil {
		return err
	}
	c.onClose(c.client.Close)
	if err := revokeLeases(ctx, c.client); err != nil {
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

// replaceScratch notes the scratch folder in the data folder, and removes the one that
// a killed predecessor noted there.
func (c *Cluster) replaceScratch(ctx context.Context, data string) error {
	note := filepath.Join(data, "scratch")
	if old, err := os.ReadFile(note); err == nil && strings.HasPrefix(filepath.Base(string(old)), scratchPrefix) {
		// The socket proves that the folder is a cluster's, and that the cluster is dead:
		// the data folder may be a copy of a live one's.
		conn, err := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(string(old), socketName))
		if err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.RemoveAll(string(old)) // it is only litter
		}
	}
	return os.WriteFile(note, []byte(c.Scratch), 0o600)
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
