package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// worthKeeping returns a job whose graph is just large enough.
func worthKeeping() *geospecv1.JobSpec { return generate(modelSpec("mixture", 5000, 24, 180)) }

// fileWorthKeeping has repeats, zeros and several components.
func fileWorthKeeping(t *testing.T) *dataset.Staged {
	return stageGraph(t, weightedEdges(3000, 210_000)+"a b 1\nb a 1\nc d 0\n")
}

func exactly(workers uint32) *geospecv1.Placement {
	return &geospecv1.Placement{MinWorkers: workers, MaxWorkers: workers}
}

func workersOf(run *geospecv1.Run) []string {
	return slices.Sorted(slices.Values(wire.Map(run.GetShares(), (*geospecv1.WorkerShare).GetWorker)))
}

func TestAGraphIsBuiltOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, never)
	r.hire(5, 0)
	file, vectors := fileWorthKeeping(t), stageVectors(t, 5000, 24)
	r.upload(t, file)
	r.upload(t, vectors)
	for name, c := range map[string]sample{
		"tiles":  {spec: worthKeeping()},
		"search": {spec: generate(modelSpec("sphere", 40_000, 3, 8))},
		"drawn":  {spec: generate(modelSpec("erdos-renyi", 5000, 0, 40))},
		"file":   {spec: generate(graphSpec(file)), staged: file},
		"vectors": {staged: vectors, spec: generate(&geospecv1.JobSpec{Source: &geospecv1.JobSpec_Vectors{
			Vectors: &geospecv1.VectorSource{Dataset: vectors.ID, Degree: new(200.0)},
		}})},
	} {
		solve := spectrum(proto.CloneOf(c.spec), "adjacency", "", 1)
		if solve.Solver = (&geospecv1.Solver{Tol: new(1e-2)}); name == "tiles" {
			solve = spectralCommunities(solve) // which reads the labels
		}
		specs, wants := []*geospecv1.JobSpec{c.spec, solve}, []bits{runLocally(t, c.spec, c.staged, 1), runLocally(t, solve, c.staged, 1)}
		var last []string
		for i, workers := range []uint32{2, 2, 5, 3, 1} {
			where := fmt.Sprintf("%s, job %d", name, i)
			run := r.finish(r.submit(specs[i%2], exactly(workers)), wants[i%2], where)
			now := workersOf(run)
			stayed := slices.DeleteFunc(slices.Clone(now), func(id string) bool { return !slices.Contains(last, id) })
			if run.GetGraphReused() != (i > 0) || i > 0 && run.GetPairsTested() > 0 || len(stayed) != min(len(now), len(last)) || run.GetRecoveries() > 0 {
				t.Errorf("%s: after workers %v it ran as %v", where, last, run)
			}
			last = now
		}
	}
}

func TestAKeptGraphMovesOffBusyWorkers(t *testing.T) {
	t.Parallel()
	r, want := newRig(t, never), runLocally(t, worthKeeping(), nil, 1)
	r.hire(1, 0)
	first := r.finish(r.submit(worthKeeping(), nil), want, "built")
	for spec, i := r.endless(t), 0; i < 4; i++ {
		r.awaitState(t, r.submit(spec, &geospecv1.Placement{Priority: 1, MaxWorkers: 1}), solving)
	}
	r.hire(1, 0)
	if run := r.finish(r.submit(worthKeeping(), nil), want, "moved"); !run.GetGraphReused() || slices.Equal(workersOf(run), workersOf(first)) {
		t.Errorf("it ran as %v", run)
	}
}

func TestOnlyAJobWithAResultLeavesItsGraph(t *testing.T) {
	t.Parallel()
	r, want := newRig(t, never), runLocally(t, worthKeeping(), nil, 1)
	r.hire(1, 0)
	expect := func(where string, placement *geospecv1.Placement, reused bool) {
		t.Helper()
		if run := r.finish(r.submit(worthKeeping(), placement), want, where); run.GetGraphReused() != reused || reused != (run.GetPairsTested() == 0) {
			t.Errorf("%s it ran as %v", where, run)
		}
	}
	expect("apart", &geospecv1.Placement{NoReuse: true}, false)
	expect("at first", nil, false)
	expect("apart again", &geospecv1.Placement{NoReuse: true}, false)
	expect("next", nil, true)

	await, release := r.holdAt(func(request *workerv1.SessionRequest) bool { return request.GetExport() != nil })
	id := r.submit(worthKeeping(), nil)
	await()
	ok(r.api.Cancel(t.Context(), id))(t)
	release()
	expect("after a cancellation", nil, false)
}

func TestAGraphThatHasGivenWayIsBuiltAgain(t *testing.T) {
	t.Parallel()
	r, other := newRig(t, never), worthKeeping()
	other.Seed = new(uint64(2))
	plan := ok(job.Resolve(t.Context(), other, nil))(t)
	r.hire(1, uint64(plan.WorkerMemory(0, 1, 1))+1)
	for _, spec := range []*geospecv1.JobSpec{worthKeeping(), other, worthKeeping()} {
		if run := r.finish(r.submit(spec, nil), runLocally(t, spec, nil, 1), "in little memory"); run.GetGraphReused() {
			t.Errorf("it ran as %v", run)
		}
	}
}

func TestAKeptGraphMayLoseAWorker(t *testing.T) {
	t.Parallel()
	file := fileWorthKeeping(t)
	for _, c := range []sample{{spec: worthKeeping()}, {spec: generate(graphSpec(file)), staged: file}} {
		r, want := newRig(t, never), runLocally(t, c.spec, c.staged, 1)
		r.upload(t, file)
		workers := r.hire(3, 0)
		built := r.finish(r.submit(c.spec, on(3)), want, "built")
		workers[1].stop()
		run := r.finish(r.submit(c.spec, exactly(1)), want, "without a holder")
		if run.GetGraphReused() || run.GetPairsTested() >= max(built.GetPairsTested(), 1) {
			t.Errorf("it ran as %v", run)
		}
	}
}

func TestAnyCallMayFailWhileAGraphMoves(t *testing.T) {
	t.Parallel()
	r, spec := newRig(t, never), generate(modelSpec("erdos-renyi", 2000, 0, 90))
	r.hire(3, 0)
	var calls trap
	var armed atomic.Bool
	r.intercept.Store(new(func(string, any) error {
		if armed.Load() {
			return calls.check()
		}
		return nil
	}))
	want := runLocally(t, spec, nil, 1)
	shrink := func(nth int) (made int) {
		r.finish(r.submit(spec, on(3)), want, "spreading")
		calls.set(nth)
		armed.Store(true)
		defer armed.Store(false)
		if run := r.finish(r.submit(spec, exactly(2)), want, fmt.Sprint("failing call ", nth)); nth == 0 && !run.GetGraphReused() {
			t.Errorf("undisturbed, it ran as %v", run)
		}
		return int(calls.calls.Load())
	}
	for _, nth := range someOf(shrink(0), 24) {
		shrink(nth)
	}
}

func TestAKeptGraphOfADamagedDatasetHasTheRightBits(t *testing.T) {
	t.Parallel()
	r, file := newRig(t, never), fileWorthKeeping(t)
	r.hire(2, 0)
	r.upload(t, file)
	spec := generate(graphSpec(file))
	want := runLocally(t, spec, file, 1)
	r.finish(r.submit(spec, on(2)), want, "sound")
	ok(0, os.Truncate(filepath.Join(r.Store, "datasets", file.ID, "000000.s1"), 100))(t)
	r.finish(r.submit(spec, exactly(1)), want, "from the kept graph")
	_, err := r.api.Wait(t.Context(), r.submit(spec, &geospecv1.Placement{NoReuse: true}), nil)
	if err == nil || !strings.Contains(err.Error(), "submit the file again") {
		t.Errorf("a job that read the dataset gave %v", err)
	}
}
