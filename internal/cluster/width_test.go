package cluster_test

import (
	"testing"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestAJobTakesTheWorkersThatMakeItFaster(t *testing.T) {
	t.Parallel()
	r := newRig(t, never)
	r.hire(4, 0)
	for want, placement := range map[uint32]*geospecv1.Placement{1: {MaxWorkers: 4}, 3: on(3)} {
		if run := r.run(t, medium(), placement).GetResult().GetRun(); run.GetWorkers() != want {
			t.Errorf("with %v a small job ran on %d workers", placement, run.GetWorkers())
		}
	}

	// A long join takes them all, and one more that comes.
	id := r.submit(generate(modelSpec("sphere", 1_000_000, 64, 1)), nil)
	r.awaitState(t, id, func(j *geospecv1.Job) bool { return len(j.GetProgress().GetShares()) == 4 })
	r.hire(1, 0)
	r.awaitState(t, id, func(j *geospecv1.Job) bool { return len(j.GetProgress().GetShares()) == 5 })
}

func TestANewCoordinatorFindsAJobsRowsAmongManyWorkers(t *testing.T) {
	t.Parallel()
	r := newRig(t, never)
	r.hire(2, 1<<30)
	await, release := r.holdAt(batchFrom(midway))
	id := r.submit(medium(), on(2))
	await()
	r.hire(2, 0) // which have more memory free
	r.leader.cancel()
	release()
	r.elect()
	run := r.finish(id, runLocally(t, medium(), nil, 1), "under a new leader")
	if run.GetWorkers() != 2 || run.GetShares()[0].GetPairsTested()+run.GetShares()[1].GetPairsTested() != mediumPairs {
		t.Errorf("it ran as %v", run)
	}
	for _, w := range ok(r.api.Workers(t.Context()))(t) {
		if w.GetId() == run.GetShares()[0].GetWorker() && w.GetMemoryBytes() != 1<<30 {
			t.Errorf("it moved to %v", w)
		}
	}
}
