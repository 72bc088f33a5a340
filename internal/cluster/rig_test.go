package cluster_test

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/coordinator"
	"github.com/geospec/geospec/internal/cluster"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
	"github.com/geospec/geospec/worker"
)

// rig is a cluster whose roles a test starts and stops, and whose calls it can fail.
type rig struct {
	*harness
	t     *testing.T
	etcd  *etcdtest.Etcd
	store *storetest.Store
	every time.Duration // between checkpoints

	group int // the size of those that later workers multiply in

	leader *role

	// intercept, if set, sees each call and message to or from a worker, and may fail it.
	intercept atomic.Pointer[func(target string, message any) error]
}

var errInjected = status.Error(codes.Unavailable, "injected fault")

func newRig(t *testing.T, every time.Duration, etcdOptions ...grpc.ServerOption) *rig {
	t.Helper()
	r := &rig{t: t, etcd: etcdtest.Start(t, etcdOptions...), store: storetest.New(t), every: every}
	r.harness = &harness{Cluster: &cluster.Cluster{Store: r.store.Dir}}
	r.elect()
	return r
}

// role is a running coordinator or worker. Cancelling it is a SIGTERM.
type role struct {
	net.Listener
	cancel, stop func() // stop also waits

	mu    sync.Mutex
	conns []net.Conn
}

func (r *role) Accept() (net.Conn, error) {
	conn, err := r.Listener.Accept()
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.conns = append(r.conns, conn)
	}
	return conn, err
}

// kill breaks the role's connections before it can do anything more.
func (r *role) kill() {
	_ = r.Close()
	r.mu.Lock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.mu.Unlock()
	r.stop()
}

func (r *rig) serve(run func(context.Context, net.Listener) error) *role {
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.t.Context()))
	var group sync.WaitGroup
	started := &role{Listener: ok(net.Listen("tcp", "127.0.0.1:0"))(r.t), cancel: cancel, stop: func() { cancel(); group.Wait() }}
	group.Go(func() { _ = run(ctx, started) })
	r.t.Cleanup(started.kill)
	return started
}

func (r *rig) log() *slog.Logger {
	if testing.Verbose() {
		return slog.New(slog.NewTextHandler(r.t.Output(), nil))
	}
	return slog.New(slog.DiscardHandler)
}

// elect kills the coordinator, if there is one, and starts another.
func (r *rig) elect() {
	if r.leader != nil {
		r.leader.kill()
	}
	r.leader = r.serve(func(ctx context.Context, listener net.Listener) error {
		return coordinator.Run(ctx, listener, coordinator.Config{
			Etcd: []string{r.etcd.Endpoint}, Store: r.store.Location, Log: r.log(), Lease: time.Hour,
			Transport: r.transport(), CheckpointEvery: r.every,
		})
	})
	api := ok(client.New(r.leader.Addr().String()))(r.t)
	r.t.Cleanup(func() { _ = api.Close() })
	r.api = api
}

// hire starts workers, and waits until they are listed.
func (r *rig) hire(count int, memory uint64) (workers []*role) {
	for range count {
		var listed atomic.Bool
		workers = append(workers, r.serve(func(ctx context.Context, listener net.Listener) error {
			return worker.Run(ctx, listener, worker.Config{
				Etcd: []string{r.etcd.Endpoint}, Store: r.store.Location, Threads: 1, Memory: cmp.Or(memory, 4<<30),
				Log: r.log(), Lease: time.Hour, Transport: r.transport(), Ready: listed.Store, GroupSize: r.group,
			})
		}))
		etcdtest.Eventually(r.t, "a worker is listed", listed.Load)
	}
	return workers
}

func (r *rig) check(target string, message any) error {
	if intercept := r.intercept.Load(); intercept != nil {
		return (*intercept)(target, message)
	}
	return nil
}

func (r *rig) transport() rpc.Transport {
	unary := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		if err := r.check(conn.Target(), request); err != nil {
			return err
		}
		return cmp.Or(invoke(ctx, method, request, reply, conn, opts...), r.check(conn.Target(), reply))
	}
	stream := func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
		if err := r.check(conn.Target(), method); err != nil {
			return nil, err
		}
		ctx, cut := context.WithCancel(ctx)
		opened, err := open(ctx, desc, conn, method, opts...)
		return faultyStream{opened, r, conn.Target(), ctx, cut}, err
	}
	return rpc.Transport{ToWorker: []grpc.DialOption{grpc.WithChainUnaryInterceptor(unary), grpc.WithChainStreamInterceptor(stream)}}
}

type faultyStream struct {
	grpc.ClientStream
	rig    *rig
	target string
	ctx    context.Context
	cut    context.CancelFunc
}

// SendMsg loses a message and all after it without a word, as a link that breaks does.
func (s faultyStream) SendMsg(message any) error {
	if s.ctx.Err() != nil || s.rig.check(s.target, message) != nil {
		s.cut()
		return nil //nolint:nilerr // the sender must not learn of it
	}
	return s.ClientStream.SendMsg(message)
}

func (s faultyStream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	if err == nil {
		err = s.rig.check(s.target, message)
	}
	if err != nil {
		s.cut()
	}
	return err
}

// holdAt stops a job just before a request to its workers, until release is called.
func (r *rig) holdAt(wanted func(*workerv1.SessionRequest) bool) (await, release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	var once sync.Once
	r.intercept.Store(new(func(_ string, message any) error {
		if request, is := message.(*workerv1.SessionRequest); is && wanted(request) {
			once.Do(func() {
				close(reached)
				<-released
			})
		}
		return nil
	}))
	release = sync.OnceFunc(func() { close(released) })
	r.t.Cleanup(release)
	return func() { <-reached }, release
}

func batchFrom(operation uint64) func(*workerv1.SessionRequest) bool {
	return func(request *workerv1.SessionRequest) bool { return request.GetBatch().GetFirst() >= operation }
}

func on(workers uint32) *geospecv1.Placement {
	return &geospecv1.Placement{MinWorkers: workers}
}

func (r *rig) submit(spec *geospecv1.JobSpec, placement *geospecv1.Placement) string {
	r.t.Helper()
	return ok(r.api.Submit(r.t.Context(), spec, placement))(r.t).GetId()
}

// finish waits for a job, checks its bits, and returns how it ran.
func (r *rig) finish(id string, want bits, where string) *geospecv1.Run {
	r.t.Helper()
	j, err := r.api.Wait(r.t.Context(), id, nil)
	if err != nil {
		r.t.Fatalf("%s: %v", where, err)
	}
	run := j.GetResult().GetRun()
	want.compare(r.t, r.download(r.t, j), where)
	return run
}
