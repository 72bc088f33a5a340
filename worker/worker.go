// Package worker is a shard engine behind gRPC. A worker registers in etcd, builds
// its rows of each job's graph, performs the coordinator's operations on them, and
// exchanges panels directly with the job's other workers.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/kernel"
	"github.com/geospec/geospec/internal/membership"
	"github.com/geospec/geospec/internal/rpc"
	"github.com/geospec/geospec/internal/store"
	"github.com/geospec/geospec/internal/version"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// Config describes a worker.
type Config struct {
	Etcd      []string // endpoints
	Store     string   // the folder that the whole cluster shares
	Advertise string   // where others reach this worker; by default the listener's address
	Threads   int      // 0 for all cores
	Memory    uint64   // the bytes that jobs may use
	Log       *slog.Logger

	// Lease is how long the worker may be silent before it counts as lost. The
	// default is 6 s.
	Lease time.Duration

	Transport rpc.Transport
	Metrics   prometheus.Registerer // may be nil
	Ready     func(bool)            // if not nil, is told whether the process can serve
}

// service implements the worker protocol.
type service struct {
	workerv1.UnimplementedWorkerServiceServer
	self      *geospecv1.Worker
	transport rpc.Transport
	store     *store.Store
	log       *slog.Logger

	mu       sync.Mutex
	sessions map[string]*session // by job
}

// Run serves on the listener, which it closes, until ctx ends.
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

	s := &service{
		self: &geospecv1.Worker{
			Id:      strings.ToLower(rand.Text()[:10]),
			Address: cmp.Or(config.Advertise, listener.Addr().String()),
			Threads: uint32(cmp.Or(config.Threads, runtime.GOMAXPROCS(0))), MemoryBytes: config.Memory,
			Kernel: string(kernel.Active()), Version: version.String(), Numerics: engine.Numerics,
		},
		transport: config.Transport, store: blobs, log: cmp.Or(config.Log, slog.Default()), sessions: make(map[string]*session),
	}
	lease := cmp.Or(config.Lease, membership.DefaultLease)
	server := rpc.NewServer(lease, append([]grpc.ServerOption{
		grpc.MaxRecvMsgSize(rpc.LargeMessage), grpc.ForceServerCodecV2(newFrameCodec()),
	}, config.Transport.Server...)...)
	workerv1.RegisterWorkerServiceServer(server, s)
	healthy := rpc.Health(server, config.Ready)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return rpc.Serve(ctx, server, listener) })
	group.Go(func() error { return membership.Register(ctx, etcd, lease, s.self, nil, s.log, healthy) })
	return group.Wait()
}
