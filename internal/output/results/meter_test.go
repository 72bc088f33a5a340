package results

import (
	"math"
	"strings"
	"testing"

	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/output/report"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestTheMeterEndsWithTheFiles(t *testing.T) {
	plan, err := job.Resolve(t.Context(), &geospecv1.JobSpec{
		Source: &geospecv1.JobSpec_Model{Model: &geospecv1.ModelSource{Kind: "sphere", N: 3000, D: 8, Degree: new(10.0)}},
		Task:   &geospecv1.JobSpec_Generate{Generate: &geospecv1.GenerateTask{}},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	machine, err := job.NewLocal(plan, job.Capacity{Bytes: 1 << 30}, "")
	if err != nil {
		t.Fatal(err)
	}
	defer machine.Close()
	outcome, err := plan.Run(t.Context(), machine, true, func(*geospecv1.Progress) {})
	if err != nil {
		t.Fatal(err)
	}
	var meter Meter
	none := func(*geospecv1.JobSpec) []report.Picture { return nil }
	files, err := Folder{Path: t.TempDir(), GraphFormat: "mtx"}.Write(t.Context(), report.Job{Outcome: outcome, Open: machine.OpenArray, Pictures: none}, &meter)
	if err != nil || math.Abs(meter.Share()-1) > 0.01 {
		t.Errorf("after %s the share is %g: %v", strings.Join(files, ", "), meter.Share(), err)
	}
}
