package cluster

import (
	"context"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/cluster/rpc"
)

// readyTimeout ends the wait for a member that ignores its requests, as it does once the end
// of its log is lost. It starts when the database has been read.
const readyTimeout = time.Minute

// etcd has no settings for these, and its own values are meant for a machine to itself.
func init() {
	wal.SegmentSizeBytes = 4 << 20          // two are allocated at the start; not 64 MB
	backend.InitialMmapSize = databaseAhead // it grows with the database; not 10 GB of address space
}

// startEtcd runs a single member until Close, on a socket in the scratch folder. Unless
// durable, it skips syncing its data.
func (c *Cluster) startEtcd(ctx context.Context, folder string, durable bool, quota int64) error {
	config := embed.NewConfig()
	config.Dir, config.UnsafeNoFsync, config.QuotaBackendBytes = folder, !durable, quota
	config.ListenClientUrls = nil             // etcd's own listener refuses to run with under 151 open files
	config.ListenPeerUrls = nil               // the advertised addresses only name the member
	config.TickMs, config.ElectionMs = 10, 50 // a lone member wins at once
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(c.fatal.logger())
	c.fatal.folder, c.fatal.durable = folder, durable

	var etcd *embed.Etcd
	database := datadir.ToBackendFileName(folder)
	removeCopies(database)
	err := c.fatal.survive(func() (err error) {
		if err := checkDatabase(database); err != nil {
			return err
		}
		etcd, err = embed.StartEtcd(config)
		return err
	})
	if err != nil {
		return err
	}
	c.onClose(func() error {
		if c.fatal.Err() == nil { // or else it cannot be stopped any more
			_ = c.fatal.survive(func() error { // Close reports a failure
				etcd.Close()
				return nil
			})
		}
		return nil
	})
	select {
	case <-etcd.Server.ReadyNotify():
	case <-time.After(readyTimeout):
		c.fatal.fail(fmt.Errorf("it is not ready after %s", readyTimeout))
		return context.Cause(c.fatal)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.every(ctx, func() { allocateAhead(database, etcd.Server.Backend().Size()) })

	if c.Etcd, err = c.socket("etcd"); err != nil {
		return err
	}
	listener, err := rpc.Listen(ctx, c.Etcd)
	if err != nil {
		return err
	}
	guard := guardDefragment(database, func() int64 { return etcd.Server.Backend().SizeInUse() })
	server := v3rpc.Server(etcd.Server, nil, guard, grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: config.GRPCKeepAliveMinTime}))
	c.runRoles(ctx, 1, func(ctx context.Context) error {
		defer context.AfterFunc(ctx, server.Stop)()
		return server.Serve(listener)
	})
	if c.client, err = membership.Connect([]string{c.Etcd}, nil); err != nil {
		return err
	}
	c.onClose(c.client.Close)
	return revokeLeases(ctx, c.client)
}

// revokeLeases forgets the leader and the workers of a run that was killed. etcd would
// give their leases a full term again, and none of them can know its new socket.
func revokeLeases(ctx context.Context, client *clientv3.Client) error {
	held, err := membership.Call(ctx, client.Leases)
	if err != nil {
		return fmt.Errorf("listing the leases in etcd: %w", err)
	}
	for _, lease := range held.Leases {
		if err := membership.Revoke(ctx, client, lease.ID); err != nil {
			return err
		}
	}
	return nil
}
