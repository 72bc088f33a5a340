package cli

import (
	"context"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestOneJobsFailureDoesNotHideTheOthers(t *testing.T) {
	answers := map[string]codes.Code{"broken": codes.Internal, "gone": codes.NotFound}
	deleting := action{"deleted", func(_ context.Context, j *geospecv1.Job) (string, error) {
		return "", status.Error(answers[j.GetId()], "no")
	}}
	all, err := deleting.apply(t.Context(), []*geospecv1.Job{{Id: "old"}, {Id: "gone"}, {Id: "broken"}, {Id: "new"}})
	var got []string
	for _, h := range all {
		got = append(got, h.ID+" "+h.Outcome)
	}
	if want := []string{"new deleted", "broken failed", "gone skipped", "old deleted"}; err == nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q and an error", got, err, want)
	}
}
