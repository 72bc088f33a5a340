package coordinator

import (
	"context"
	"time"

	"github.com/geospec/geospec/internal/job"
)

// keepDeadline stops a job once it has had the time that it asked for. That counts from the
// start in its record, and so goes on through pauses and elections.
func (t *tenant) keepDeadline(ctx context.Context, stop context.CancelCauseFunc) {
	for {
		j, changed := t.s.q.view(t.entry)
		var passed <-chan time.Time
		if j.GetStartTime() != nil {
			passed, changed = time.After(time.Until(job.Deadline(j.GetStartTime().AsTime(), j.GetPlacement().GetDeadlineSeconds()))), nil
		}
		select {
		case <-changed:
		case <-passed:
			stop(job.ErrDeadline)
			return
		case <-ctx.Done():
			return
		}
	}
}
