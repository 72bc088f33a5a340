package cluster_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/store/storetest"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

type sample struct {
	spec   *geospecv1.JobSpec
	staged *dataset.Staged
}

// eachKind returns a job of each task and source, on three shards.
func eachKind(t *testing.T) map[string]sample {
	file, vectors := stageGraph(t, weightedEdges(560, 3000)), stageVectors(t, 530, 24)
	vectorSpec := &geospecv1.JobSpec{Source: &geospecv1.JobSpec_Vectors{
		Vectors: &geospecv1.VectorSource{Dataset: vectors.ID, Threshold: new(0.3)},
	}}
	quickSync := synchronize(modelSpec("erdos-renyi", 520, 0, 200))
	quickSync.GetSync().Trials = new(uint32(1))
	return map[string]sample{
		"generate":    {spec: generate(modelSpec("mixture", 1500, 24, 9))},
		"spectrum":    {spectrum(vectorSpec, "", "", 1), vectors},
		"embed":       {spec: embed(modelSpec("sphere", 520, 3, 100))},
		"communities": {spec: communities(modelSpec("mixture", 520, 16, 100))},
		"maxcut":      {maxcut(graphSpec(file)), file},
		"sync":        {spec: quickSync},
	}
}

// someOf returns so many of the numbers from 1 to n, or all. It favours both ends,
// where no two calls are alike.
func someOf(n, count int) []int {
	r, chosen := rand.New(rand.NewPCG(uint64(count), 0)), make(map[int]bool)
	if testing.Short() {
		count /= 8
	}
	for len(chosen) < min(n, count) {
		near := int(math.Pow(float64(n)+1, math.Sqrt(r.Float64())))
		chosen[[]int{near, n + 1 - near}[r.IntN(2)]] = true
	}
	return slices.Sorted(maps.Keys(chosen))
}

// trap fails the Nth call that it is shown.
type trap struct{ calls, nth atomic.Int64 }

func (t *trap) set(nth int) { t.nth.Store(0); t.calls.Store(0); t.nth.Store(int64(nth)) }

func (t *trap) check() error {
	if t.calls.Add(1) == t.nth.Load() {
		return errInjected
	}
	return nil
}

// etcdOption loses a transaction on its way in, or its answer on the way out.
func (t *trap) etcdOption() grpc.ServerOption {
	return grpc.ChainUnaryInterceptor(func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		if !strings.HasSuffix(info.FullMethod, "/Txn") {
			return handle(ctx, request)
		}
		if err := t.check(); err != nil {
			return nil, err
		}
		response, err := handle(ctx, request)
		if err == nil {
			err = t.check()
		}
		return response, err
	})
}

func TestAnyOneCallMayFail(t *testing.T) {
	const workerFaults, etcdFaults, storeFaults = 50, 8, 50 // for each job
	for name, c := range eachKind(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var workers, etcd trap
			r := newRig(t, 10*time.Millisecond, etcd.etcdOption())
			r.hire(3, 0)
			r.intercept.Store(new(func(string, any) error { return workers.check() }))
			if c.staged != nil {
				r.upload(t, c.staged)
			}
			want := runLocally(t, c.spec, c.staged, 1)
			run := func(where string) *geospecv1.Run { return r.finish(r.submit(c.spec, on(3)), want, where) }
			etcd.set(0)
			before := r.store.Calls()
			run("undisturbed")
			workerCalls, etcdCalls, storeCalls := int(workers.calls.Load()), int(etcd.calls.Load()), r.store.Calls()-before

			recoveries := uint32(0)
			for _, nth := range someOf(workerCalls, workerFaults) {
				workers.set(nth)
				recoveries += run(fmt.Sprintf("call %d of %d to a worker", nth, workerCalls)).GetRecoveries()
			}
			workers.set(0)
			for _, nth := range someOf(etcdCalls, etcdFaults) {
				etcd.set(nth)
				run(fmt.Sprintf("call %d of %d to etcd", nth, etcdCalls))
			}
			etcd.set(0)
			for i, nth := range someOf(storeCalls, storeFaults) {
				r.store.Fail(storetest.Fault{Nth: nth, Err: []error{nil, storetest.ErrLostReply}[i%2]})
				if i%3 == 0 { // so that the fault may fall in a recovery
					workers.set(workerCalls / 2)
				}
				run(fmt.Sprintf("call %d of %d to the store", nth, storeCalls))
			}
			if recoveries == 0 || r.store.Failed() == 0 {
				t.Errorf("the faults led to %d recoveries and %d failed store calls", recoveries, r.store.Failed())
			}
			t.Log(workerCalls, etcdCalls, storeCalls, recoveries, r.store.Failed())
		})
	}
}
