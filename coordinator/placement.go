package coordinator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func checkPlacement(p *geospecv1.Placement) error {
	if p.GetMaxWorkers() > 0 && p.GetMinWorkers() > p.GetMaxWorkers() {
		return fault.Inputf("min-workers is %d, above max-workers of %d", p.GetMinWorkers(), p.GetMaxWorkers())
	}
	return nil
}

// admit refuses a job that could never run.
func (c *coordinator) admit(q *queue, plan *job.Plan, p *geospecv1.Placement) error {
	live, _ := q.liveWorkers()
	workers, waiting := eligible(plan.Spec, p, live)
	if waiting != "" {
		return nil
	}
	_, err := fit(plan, p, workers)
	return err
}

// eligible returns the workers that a job may use, those with most memory first,
// or why it must wait.
func eligible(spec *geospecv1.JobSpec, p *geospecv1.Placement, live []*geospecv1.Worker) (workers []*geospecv1.Worker, waiting string) {
	workers = slices.DeleteFunc(slices.Clone(live), func(w *geospecv1.Worker) bool { return w.GetNumerics() != spec.GetNumerics() })
	if need := max(1, int(p.GetMinWorkers())); len(workers) < need {
		waiting = fmt.Sprintf("waiting for workers: it needs %d and the cluster has %d", need, len(workers))
		if other := len(live) - len(workers); other > 0 {
			waiting += fmt.Sprintf(", besides %d of another numerics version", other)
		}
		return nil, waiting
	}
	slices.SortStableFunc(workers, func(a, b *geospecv1.Worker) int { return cmp.Compare(b.GetMemoryBytes(), a.GetMemoryBytes()) })
	if most := int(p.GetMaxWorkers()); most > 0 && most < len(workers) {
		workers = workers[:most]
	}
	return workers, ""
}

// fit returns as many of the eligible workers as can hold equal shares of the job,
// which may leave out the smallest.
func fit(plan *job.Plan, p *geospecv1.Placement, workers []*geospecv1.Worker) ([]*geospecv1.Worker, error) {
	var refusal error
	for count := len(workers); count >= max(1, int(p.GetMinWorkers())); count-- {
		smallest := workers[count-1]
		err := plan.Admit(job.Capacity{Workers: count, Bytes: smallest.GetMemoryBytes(), Threads: int(threadsOn(smallest, p))})
		if err == nil {
			return workers[:count], nil
		}
		refusal = cmp.Or(refusal, err)
	}
	return nil, refusal
}

func threadsOn(worker *geospecv1.Worker, p *geospecv1.Placement) uint32 {
	return min(worker.GetThreads(), cmp.Or(p.GetThreads(), worker.GetThreads()))
}
