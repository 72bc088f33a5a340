package cluster_test

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// rounding is large and dense enough for its solver to round its operands, and has shards for 61 workers.
func rounding() *geospecv1.JobSpec { return spectrum(modelSpec("sphere", 15_700, 17, 60), "", "", 17) }

func TestEveryGroupSizeGivesTheSameBits(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes under the race detector")
	}
	sizes := map[int][]int{7: {3}}
	if os.Getenv("GEOSPEC_LONG") == "1" {
		// Every size that makes another number of groups.
		sizes = map[int][]int{2: {2}, 3: {2, 3}, 7: {1, 2, 3, 4, 7}, 16: {1, 2, 3, 4, 6, 8, 16}, 61: {1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 16, 21, 31, 61}}
	}
	for workers, some := range sizes {
		for _, size := range some {
			t.Run(fmt.Sprint(workers, " workers in groups of ", size), func(t *testing.T) {
				h := start(t, setup{workers: workers, group: size})
				jobs, weighted := h.everyKindOfJob(t), stageGraph(t, weightedEdges(15_700, 500_000))
				h.upload(t, weighted)
				jobs["rounded"], jobs["rounded and weighted"] = specimen{spec: rounding()}, specimen{spectrum(graphSpec(weighted), "normalized", "", 18), weighted}
				jobs["rounded and weighted"].spec.Solver = &geospecv1.Solver{Tol: new(0.05)}
				for name, c := range jobs {
					j := h.run(t, c.spec, &geospecv1.Placement{MinWorkers: uint32(workers)})
					runLocally(t, c.spec, c.staged, 2).compare(t, h.download(t, j), name)
				}
			})
		}
	}
}

func TestAnyMemberOfAGroupCanDieInMidProduct(t *testing.T) {
	spec := rounding()
	if testing.Short() {
		spec = medium()
	}
	want := runLocally(t, spec, nil, 2)
	for victim := range 3 {
		t.Run(fmt.Sprint(victim), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, everyBatch)
			r.group = 3
			workers := r.hire(3, 0)
			var (
				solving atomic.Bool
				frames  atomic.Int32
				once    sync.Once
			)
			r.intercept.Store(new(func(target string, message any) error {
				switch message := message.(type) {
				case *workerv1.SessionRequest:
					solving.CompareAndSwap(false, message.GetBatch().GetFirst() >= midway)
				case *workerv1.SessionResponse:
				default: // the first few frames have sums over the operand, and later ones its rows or the product's
					if solving.Load() && target == workers[victim].Addr().String() && frames.Add(1) == 4 {
						once.Do(func() { go workers[victim].kill() })
						return errInjected
					}
				}
				return nil
			}))
			if run := r.finish(r.submit(spec, on(3)), want, "after a loss"); run.GetRecoveries() == 0 {
				t.Errorf("it ran as %v", run)
			}
		})
	}
}
