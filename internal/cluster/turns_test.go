package cluster_test

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/geospec/geospec/internal/cluster/admission"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestATinyJobTakesOverFromEndlessOnes(t *testing.T) {
	t.Parallel()
	h := start(t, setup{workers: 1})
	spec := h.endless(t)
	var endless []string
	for range admission.SmallSlots {
		endless = append(endless, ok(h.api.Submit(t.Context(), spec, nil))(t).GetId())
	}
	for _, id := range endless {
		h.awaitState(t, id, solving)
	}
	h.run(t, small(), nil)
	h.awaitState(t, endless[len(endless)-1], func(j *geospecv1.Job) bool {
		return solving(j) && j.GetQueuePlace() == 0 && j.GetProgress().GetCheckpoints() > 0 && j.GetProgress().GetRecoveries() == 0
	})
}

func TestADeadlineCountsFromTheStartAndOutlastsTheLeader(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0)
	_, err := r.api.Submit(t.Context(), small(), &geospecv1.Placement{DeadlineSeconds: -1})
	wantError(t, err, codes.InvalidArgument, "deadline")
	id := ok(r.api.Submit(t.Context(), generate(modelSpec("sphere", 3_000_000, 64, 1)), &geospecv1.Placement{DeadlineSeconds: 1}))(t).GetId()
	r.awaitState(t, id, waitsFor("waiting for workers"))
	workers := r.hire(1, 0)
	r.awaitState(t, id, func(j *geospecv1.Job) bool { return j.GetStartTime() != nil })
	workers[0].kill()
	r.elect()
	ended, err := r.api.Wait(t.Context(), id, nil)
	if took := ended.GetEndTime().AsTime().Sub(ended.GetStartTime().AsTime()); err == nil || !strings.Contains(ended.GetReason(), "deadline passed") || took.Seconds() < 1 {
		t.Errorf("the job ended after %s: %v", took, err)
	}
}

func TestAJobThatIsPausedKeepsItsGraphAndItsBits(t *testing.T) {
	for name, makeRoom := range map[string]func(r *rig, last string){
		"on its own workers": func(r *rig, last string) { ok(r.api.Cancel(r.t.Context(), last))(r.t) },
		"on another":         func(r *rig, _ string) { r.hire(1, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			r, _, id, release := begin(t, never)
			spec, urgent := r.endless(t), exactly(3)
			urgent.Priority = 1
			var last string
			for range admission.SmallSlots {
				last = r.submit(spec, urgent)
			}
			r.awaitState(t, last, waitsFor("job "+id+" to make way"))
			release()
			r.awaitState(t, id, func(j *geospecv1.Job) bool {
				return j.GetState() == geospecv1.JobState_JOB_STATE_QUEUED && j.GetQueuePlace() == 1
			})
			makeRoom(r, last)
			run := r.finish(id, runLocally(t, medium(), nil, 1), "after a pause")
			if run.GetCheckpoints() != 1 || run.GetRecoveries() != 0 || run.GetPairsTested() != mediumPairs {
				t.Errorf("it ran as %v", run)
			}
		})
	}
}
