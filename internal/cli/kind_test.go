package cli

import (
	"testing"

	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/study/sweep"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// A task that is missing from either list of kinds would pass for generate.
func TestEveryTaskHasBothHalves(t *testing.T) {
	tasks := (&geospecv1.JobSpec{}).ProtoReflect().Descriptor().Oneofs().ByName("task").Fields()
	for i := range tasks.Len() {
		name := string(tasks.Get(i).Name())
		k := kindNamed(name)
		spec := newJobFlags(newPointFlags(), k).spec
		if got := job.TaskName(spec); got != name {
			t.Errorf("the flags of %s make a spec for %s", name, got)
		}
		if empty := job.EvidenceOf(&geospecv1.Result{Spec: spec}); empty.Converged != (spec.GetSolver() == nil) {
			t.Errorf("an empty result of %s has the evidence %+v", name, empty)
		}
		for _, column := range k.headlines {
			if err := (sweep.Plot{Y: column}).Check(nil); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
