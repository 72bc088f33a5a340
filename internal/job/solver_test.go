package job_test

import (
	"strings"
	"testing"

	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestAShortfallNamesWhatWasTested(t *testing.T) {
	for want, result := range map[string]*geospecv1.Result{
		"the gap is 1.0e-01, and --gap 1e-06":          {Maxcut: &geospecv1.MaxCut{SdpValue: 10, UpperBound: 11, Gap: 0.1}},
		"the bound is 1.0e-08 above the value 3.0e-06": {Maxcut: &geospecv1.MaxCut{SdpValue: 3e-6, UpperBound: 3.01e-6, Gap: 1e-8}},
		"the gap is met, but the search for a certificate": {
			Communities: &geospecv1.Communities{SdpValue: new(10.0), UpperBound: new(10.000001), Gap: new(1e-7)},
		},
	} {
		result.Spec = &geospecv1.JobSpec{Task: &geospecv1.JobSpec_Maxcut{}, Solver: &geospecv1.Solver{Gap: new(1e-6)}}
		if result.GetCommunities() != nil {
			result.Spec.Task = &geospecv1.JobSpec_Communities{}
		}
		if err := job.Shortfall(result); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestARankLimitOfZeroIsRefused(t *testing.T) {
	_, err := job.Resolve(t.Context(), &geospecv1.JobSpec{
		Source: &geospecv1.JobSpec_Model{Model: &geospecv1.ModelSource{Kind: "sphere", N: 100, D: 3, Degree: new(5.0)}},
		Task:   &geospecv1.JobSpec_Maxcut{Maxcut: &geospecv1.MaxCutTask{}},
		Solver: &geospecv1.Solver{MaxRank: new(uint32(0))},
	}, nil)
	if err == nil || !strings.Contains(err.Error(), "rank limit") {
		t.Error(err)
	}
}
