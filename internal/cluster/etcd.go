package cluster

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"github.com/geospec/geospec/internal/membership"
)

// longestSocketPath is the least of the limits on Linux and macOS.
const longestSocketPath = 103

const socketName = "etcd"

// startEtcd runs a single member that listens only on a socket in a private folder.
// Unless durable, it skips syncing its data.
func startEtcd(ctx context.Context, dataDir, socketDir string, durable bool, quota int64) (server *embed.Etcd, endpoint string, err error) {
	socket := url.URL{Scheme: "unix", Path: filepath.Join(socketDir, socketName)}
	if len(socket.Path) > longestSocketPath {
		return nil, "", fmt.Errorf("the path %s is too long for a socket: set TMPDIR to a shorter folder", socket.Path)
	}
	config := embed.NewConfig()
	config.Dir, config.UnsafeNoFsync, config.QuotaBackendBytes = dataDir, !durable, quota
	config.ListenClientUrls, config.AdvertiseClientUrls = []url.URL{socket}, []url.URL{socket}
	config.ListenPeerUrls = nil // the advertised peer address only names the member
	config.EnableGRPCGateway = false
	config.TickMs, config.ElectionMs = 10, 50 // a lone member wins at once
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())

	if server, err = embed.StartEtcd(config); err != nil {
		return nil, "", fmt.Errorf("starting etcd in %s: %w", dataDir, err)
	}
	select {
	case <-server.Server.ReadyNotify():
		return server, "unix://" + socket.Path, nil
	case err = <-server.Err():
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	server.Server.Stop()
	server.Close()
	return nil, "", fmt.Errorf("starting etcd in %s: %w", dataDir, err)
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
