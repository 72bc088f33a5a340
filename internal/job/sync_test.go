package job_test

import (
	"math"
	"os"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/pkg/analysis"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func syncSphere(t *testing.T, n, d uint32, degree float64, trials uint32) *geospecv1.Result {
	t.Helper()
	plan, err := job.Resolve(t.Context(), &geospecv1.JobSpec{
		Source: &geospecv1.JobSpec_Model{Model: &geospecv1.ModelSource{Kind: "sphere", N: n, D: d, Degree: &degree}},
		Task:   &geospecv1.JobSpec_Sync{Sync: &geospecv1.SyncTask{Trials: &trials}},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	machine, err := job.NewLocal(plan, job.Capacity{Bytes: 1 << 30}, "")
	if err != nil {
		t.Fatal(err)
	}
	defer machine.Close()
	outcome, err := plan.Run(t.Context(), machine, false, func(*geospecv1.Progress) {})
	if err == nil {
		err = job.Shortfall(outcome.Result)
	}
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Result
}

func TestASphereSynchronizesInHighDimension(t *testing.T) {
	for _, c := range []struct {
		d         uint32
		condition float64
		verdict   geospecv1.Verdict
	}{
		{64, 1.78, geospecv1.Verdict_VERDICT_SYNCHRONIZES},
		{16, 3.10, geospecv1.Verdict_VERDICT_UNDECIDED},
	} {
		trials := uint32(0)
		if os.Getenv("GEOSPEC_LONG") == "1" {
			trials = analysis.DefaultTrials
		}
		got := syncSphere(t, 20_000, c.d, 200, trials).GetSync()
		if got.GetVerdict() != c.verdict || math.Abs(got.GetConditionNumber()/c.condition-1) > 0.02 || got.GetDeltaPassed() {
			t.Errorf("d = %d gave %v with condition number %v", c.d, got.GetVerdict(), got.GetConditionNumber())
		}
		for _, trial := range got.GetTrials() {
			if trial.GetOutcome() != string(analysis.Synchronized) {
				t.Errorf("d = %d: a trial ended %s", c.d, trial.GetOutcome())
			}
		}
	}
}

func TestASyncResultFitsInAJobRecord(t *testing.T) {
	for _, trials := range []uint32{16, analysis.MaxTrials} {
		if size := proto.Size(syncSphere(t, 30, 8, 10, trials)); size > 120<<10 {
			t.Errorf("the result of %d trials has %d bytes", trials, size)
		}
	}
}
