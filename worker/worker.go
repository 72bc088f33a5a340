// Package worker is a shard engine behind gRPC. A worker registers in etcd, builds
// its rows of each job's graph, performs the coordinator's operations on them, and
// exchanges panels directly with the job's other workers.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/gpu"
	"github.com/geospec/geospec/internal/gpu/cuda"
	"github.com/geospec/geospec/internal/kernel"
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

	// GroupSize, if not 0, overrides how many workers share their rows' columns in products.
	GroupSize int

	// GPU finds the worker's card. The default is the machine's own.
	GPU gpu.Finder

	Transport rpc.Transport
	Metrics   prometheus.Registerer // may be nil
	Ready     func(bool)            // if not nil, is told whether the process can serve
}

// drainTime is how long a worker that has been told to stop waits for its jobs to move
// off it. It then stops anyway, and they recover.
const drainTime = 8 * time.Second

// service implements the worker protocol.
type service struct {
	workerv1.UnimplementedWorkerServiceServer
	self      *geospecv1.Worker
	transport rpc.Transport
	store     *store.Store
	log       *slog.Logger
	holdings  *holdings
	metrics   *metrics
	gpu       gpu.Finder
	groupSize int

	leaving  <-chan struct{}
	lifetime context.Context // ends once it has left
	cluster  atomic.Value    // the id in the last good probe
}

// Run serves on the listener, which it closes, until ctx ends. It then gives its jobs up
// to 8 s to save their work and move to other workers.
func Run(ctx context.Context, listener net.Listener, config Config) error {
	defer listener.Close()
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

	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	group, lifetime := errgroup.WithContext(lifetime)
	s := &service{
		self: &geospecv1.Worker{
			Id:      strings.ToLower(rand.Text()[:10]),
			Address: cmp.Or(config.Advertise, rpc.Address(listener)),
			Threads: uint32(cmp.Or(config.Threads, runtime.GOMAXPROCS(0))), MemoryBytes: config.Memory,
			Kernel: string(kernel.Active()), Version: version.String(), Numerics: engine.Numerics,
		},
		transport: config.Transport, store: blobs, log: cmp.Or(config.Log, slog.Default()),
		leaving: ctx.Done(), lifetime: lifetime, groupSize: config.GroupSize,
	}
	s.findGPU(config.GPU)
	s.holdings = newHoldings(s.self.GetMemoryBytes())
	defer s.holdings.close()
	s.metrics = newMetrics(config.Metrics, s.holdings)
	lease := cmp.Or(config.Lease, membership.DefaultLease)
	server := rpc.NewServer(lease, slices.Concat(
		[]grpc.ServerOption{grpc.MaxRecvMsgSize(rpc.LargeMessage)}, frameOptions(), config.Transport.Server,
	)...)
	workerv1.RegisterWorkerServiceServer(server, s)
	healthy := rpc.Health(server, config.Ready)

	group.Go(func() error { return rpc.Serve(lifetime, server, listener) })
	group.Go(func() error { return membership.Register(lifetime, etcd, lease, s.self, s.leaving, s.log, healthy) })
	select {
	case <-s.leaving:
		s.holdings.drain(drainTime)
	case <-lifetime.Done():
	}
	stop()
	return group.Wait()
}

// findGPU opens the card before the worker registers, so that its first job need not. What the
// driver takes of the memory is not offered to jobs.
func (w *service) findGPU(find gpu.Finder) {
	if w.gpu = find; find == nil {
		w.gpu = cuda.Find
	}
	if card, err := w.gpu(); err != nil {
		w.log.Warn("cannot use the GPU", "cause", err)
	} else if card != nil {
		w.self.Gpu = card.Name()
		w.self.MemoryBytes -= min(w.self.GetMemoryBytes(), gpu.HostBytes(int(w.self.GetThreads())))
	}
}

func (w *service) isLeaving() bool {
	select {
	case <-w.leaving:
		return true
	default:
		return false
	}
}

// Probe implements the worker protocol.
func (w *service) Probe(ctx context.Context, request *workerv1.ProbeRequest) (*workerv1.ProbeResponse, error) {
	switch {
	case request.GetWorker() != w.self.GetId():
		return nil, status.Error(codes.NotFound, "another worker has taken its address")
	case w.isLeaving():
		return nil, status.Error(codes.Unavailable, "it is leaving")
	}
	switch err := w.checkStore(ctx, request.GetCluster()); {
	case errors.Is(err, errOtherStore):
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	case err != nil:
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	w.cluster.Store(request.GetCluster())
	return &workerv1.ProbeResponse{}, nil
}

var errOtherStore = errors.New("its --store is not the coordinator's")

// checkStore fails unless the store is a cluster's. It can stop being so at any time,
// as when a shared volume is unmounted and leaves an empty folder.
func (w *service) checkStore(ctx context.Context, cluster string) error {
	owner, err := w.store.Owner(ctx)
	if err == nil && owner != cluster {
		return errOtherStore
	}
	return err
}

// confirm passes on the error of a write, or else checks that it went to the cluster's store.
func (w *service) confirm(ctx context.Context, err error) error {
	if err != nil {
		return err
	}
	cluster, _ := w.cluster.Load().(string)
	return w.checkStore(ctx, cluster)
}

// Reserve implements the worker protocol.
func (w *service) Reserve(_ context.Context, request *workerv1.ReserveRequest) (*workerv1.ReserveResponse, error) {
	w.holdings.reserve(request.GetAttempt(), request.GetMemoryBytes())
	return &workerv1.ReserveResponse{}, nil
}

// Release implements the worker protocol.
func (w *service) Release(_ context.Context, request *workerv1.ReleaseRequest) (*workerv1.ReleaseResponse, error) {
	w.holdings.release(request.GetAttempt(), request.GetKeptGraph())
	return &workerv1.ReleaseResponse{}, nil
}
