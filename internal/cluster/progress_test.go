package cluster_test

import (
	"slices"
	"testing"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestARunningJobShowsItsErrorAndEachWorkersTime(t *testing.T) {
	t.Parallel()
	r := newRig(t, never)
	r.hire(2, 0)
	id := r.submit(r.endless(t), on(2))
	r.awaitState(t, id, func(j *geospecv1.Job) bool {
		p := j.GetProgress()
		return p.GetResidual() > 0 && len(p.GetShares()) == 2 && !slices.ContainsFunc(p.GetShares(), func(s *geospecv1.WorkerShare) bool {
			return min(s.GetComputeSeconds(), s.GetSendSeconds(), s.GetWaitSeconds()) <= 0
		})
	})
}

func TestARunningProgramShowsItsGap(t *testing.T) {
	t.Parallel()
	r := newRig(t, never)
	r.hire(1, 0)
	spec := maxcut(modelSpec("sphere", 20_000, 3, 6))
	spec.Solver.Gap = new(1e-8)
	r.awaitState(t, r.submit(spec, on(1)), func(j *geospecv1.Job) bool { return j.GetProgress().GetGap() > 0 })
}
