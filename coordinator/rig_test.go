package coordinator

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	"github.com/geospec/geospec/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var quiet = slog.New(slog.DiscardHandler)

// rig is an etcd and a store, to which a test adds coordinators and workers.
type rig struct {
	*testing.T
	etcd   *etcdtest.Etcd
	folder string
}

func newRig(t *testing.T) rig {
	t.Parallel()
	return rig{T: t, etcd: etcdtest.Start(t), folder: t.TempDir()}
}

func (r rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// serve runs a role on a free port until stop is called or the test ends.
func (r rig) serve(run func(context.Context, net.Listener) error) (address string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	var group sync.WaitGroup
	group.Go(func() {
		if err := run(ctx, listener); err != nil {
			r.Errorf("a role ended: %v", err)
		}
	})
	stop = func() {
		cancel()
		group.Wait()
	}
	r.Cleanup(stop)
	return listener.Addr().String(), stop
}

type node struct {
	address string
	stop    func()
	ready   atomic.Bool
	metrics *prometheus.Registry
	conn    *grpc.ClientConn
	jobs    geospecv1.JobServiceClient // without retries
}

// launch starts a coordinator. Unless the test chooses a lease, none runs out.
func (r rig) launch(config Config) *node {
	n := &node{metrics: prometheus.NewRegistry()}
	if config.Etcd == nil {
		config.Etcd = []string{r.etcd.Endpoint}
	}
	config.Store, config.Log, config.Lease = r.folder, quiet, cmp.Or(config.Lease, time.Hour)
	config.Ready, config.Metrics = n.ready.Store, n.metrics
	n.address, n.stop = r.serve(func(ctx context.Context, listener net.Listener) error { return Run(ctx, listener, config) })
	var err error
	n.conn, err = rpc.Dial(n.address)
	r.check(err)
	r.Cleanup(func() { _ = n.conn.Close() })
	n.jobs = geospecv1.NewJobServiceClient(n.conn)
	return n
}

// coordinator starts one, and waits until it leads or forwards.
func (r rig) coordinator(config Config) *node {
	n := r.launch(config)
	etcdtest.Eventually(r, "the coordinator is ready", n.ready.Load)
	return n
}

func (r rig) worker() {
	r.serve(func(ctx context.Context, listener net.Listener) error {
		return worker.Run(ctx, listener, worker.Config{
			Etcd: []string{r.etcd.Endpoint}, Store: r.folder, Threads: 1, Memory: 1 << 30, Log: quiet, Lease: time.Hour,
		})
	})
}

// client returns one that has reached the cluster, and so retries.
func (r rig) client(addresses string) *client.Client {
	api, err := client.New(addresses)
	r.check(err)
	r.Cleanup(func() { _ = api.Close() })
	api.Patience = time.Minute
	_, err = api.Workers(r.Context())
	r.check(err)
	return api
}

// asLeader lends a queue that no coordinator serves.
func (r rig) asLeader(use func(*queue)) {
	lease, err := r.etcd.Client.Grant(r.Context(), 3600)
	r.check(err)
	q := &queue{metrics: newMetrics(&router{})}
	q.ctx, q.resign = context.WithCancelCause(r.Context())
	defer q.resign(nil)
	q.table, err = records.Lead(q.ctx, r.etcd.Client, lease.ID, "", nil)
	r.check(err)
	q.store, err = store.Open(r.folder)
	r.check(err)
	use(q)
	_, err = r.etcd.Client.Revoke(r.Context(), lease.ID)
	r.check(cmp.Or(err, q.store.Close()))
}

// pastJob returns the record of a job that has just ended.
func pastJob(state geospecv1.JobState) *storev1.JobRecord {
	return &storev1.JobRecord{Version: records.Version, Epoch: 2, Job: &geospecv1.Job{
		Id: uuid.Must(uuid.NewV7()).String(), State: state, Spec: tiny(), CreateTime: timestamppb.Now(), EndTime: timestamppb.Now(),
	}}
}

func tiny() *geospecv1.JobSpec {
	return &geospecv1.JobSpec{
		Source: &geospecv1.JobSpec_Model{Model: &geospecv1.ModelSource{Kind: "erdos-renyi", N: 300, Degree: new(10.0)}},
		Task:   &geospecv1.JobSpec_Spectrum{Spectrum: &geospecv1.SpectrumTask{K: new(uint32(1))}},
	}
}

// gauge returns the value of the series with one of the given label values, or with no
// labels. It is -1 if there is none.
func (n *node) gauge(name, label string) float64 {
	families, _ := n.metrics.Gather()
	for _, family := range families {
		for _, m := range family.GetMetric() {
			found := len(m.GetLabel()) == 0
			for _, pair := range m.GetLabel() {
				found = found || pair.GetValue() == label
			}
			if found && family.GetName() == name {
				return m.GetGauge().GetValue() + m.GetCounter().GetValue() + float64(m.GetHistogram().GetSampleCount())
			}
		}
	}
	return -1
}

func (n *node) leads() bool { return n.gauge("geospec_leader", "") == 1 }
