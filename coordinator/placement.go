package coordinator

import (
	"github.com/geospec/geospec/internal/cluster/admission"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/kernel"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func checkPlacement(p *geospecv1.Placement) error {
	if p.GetMaxWorkers() > 0 && p.GetMinWorkers() > p.GetMaxWorkers() {
		return fault.Fieldf("placement.min_workers", "min-workers is %d, above max-workers of %d", p.GetMinWorkers(), p.GetMaxWorkers())
	}
	return fault.InField("placement.deadline_seconds", job.CheckDeadline(p.GetDeadlineSeconds()))
}

func (c *coordinator) needsOf(plan *job.Plan, p *geospecv1.Placement, columns int) *admission.Needs {
	phases := plan.Forecast(job.Hardware{Threads: 1, Kernel: kernel.Active()}, !p.GetDiscardArrays())
	return &admission.Needs{
		Rows: plan.Rows, Placement: p, Largest: plan.Memory(0, 1), Central: plan.CentralMemory(columns),
		Seconds: phases.Seconds(), Building: phases[0].Seconds,
		Memory: func(workers, threads int) float64 { return plan.WorkerMemory(columns, workers, threads) },
		Time: func(workers int, like *geospecv1.Worker) job.Time {
			h := job.Hardware{Workers: workers, Threads: job.Threads(like, p), Cores: c.config.SharedCores, Kernel: kernel.Tier(like.GetKernel())}
			return plan.Time(h, !p.GetDiscardArrays())
		},
	}
}

func (c *coordinator) limits() admission.Limits {
	return admission.Limits{Ceiling: c.config.MaxJobMemory, Central: c.config.Memory}
}

// admit refuses a job past a limit. Any other may wait for workers to come.
func (c *coordinator) admit(q *queue, plan *job.Plan, p *geospecv1.Placement) error {
	live, _ := q.liveWorkers()
	return c.needsOf(plan, p, plan.FirstColumns()).Check(c.limits(), live)
}
