package job_test

import (
	"testing"

	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// BenchmarkSpectrum is the headline job of make bench, in a form that go test can profile.
func BenchmarkSpectrum(b *testing.B) {
	plan, err := job.Resolve(b.Context(), &geospecv1.JobSpec{
		Source: &geospecv1.JobSpec_Model{Model: &geospecv1.ModelSource{Kind: "sphere", N: 100_000, D: 64, Degree: new(200.0)}},
		Task:   &geospecv1.JobSpec_Spectrum{Spectrum: &geospecv1.SpectrumTask{K: new(uint32(64))}},
	}, nil)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		machine, err := job.NewLocal(plan, job.Capacity{Bytes: 1 << 30}, "")
		if err != nil {
			b.Fatal(err)
		}
		outcome, err := plan.Run(b.Context(), machine, false, func(*geospecv1.Progress) {})
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(outcome.Result.GetTimings().GetGraphSeconds(), "graph-s")
		b.ReportMetric(outcome.Result.GetTimings().GetSolveSeconds(), "solve-s")
		b.ReportMetric(float64(outcome.Result.GetSpectrum().GetIterations()), "steps")
	}
}
