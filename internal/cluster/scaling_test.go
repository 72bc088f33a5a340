package cluster_test

import (
	"math"
	"testing"

	"github.com/geospec/geospec/internal/cost"
	"github.com/geospec/geospec/internal/study/scaling"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestWorkersShareTheWorkEvenly(t *testing.T) {
	h := start(t, setup{workers: 32})
	remote := scaling.Remote{API: h.api, Threads: 1, Left: func(id string, cause error) { t.Errorf("job %s is left: %v", id, cause) }}
	spec := spectrum(modelSpec("sphere", 16_000, 32, 20), "", "", 1)
	spec.Solver = &geospecv1.Solver{MaxIterations: new(uint32(3))}
	for _, workers := range []int{2, 3, 7, 32} {
		result := ok(remote.Run(t.Context(), spec, workers))(t)
		m := ok(scaling.Summarize(scaling.Strong, result))(t)
		if m.Workers != workers || m.Columns == 0 || m.ProductSeconds == 0 || m.Pairs != 16_000*15_999/2 || m.PairsOver > 0.1 {
			t.Errorf("on %d workers: %#v", workers, m)
		}
		// In a group, the member at which sums start receives less than the others.
		modelled, _ := cost.Job{N: m.N, Workers: workers, Entries: m.Entries, Columns: m.Columns}.Exchanged()
		if math.Abs(m.SolveBytes/modelled-1) > 0.1 || m.BytesOff > 0.1 && cost.Groups(workers) == workers {
			t.Errorf("on %d workers: %#v", workers, m)
		}
	}
	if jobs := ok(h.api.List(t.Context()))(t); len(jobs) > 0 {
		t.Errorf("%d jobs are left", len(jobs))
	}
}
