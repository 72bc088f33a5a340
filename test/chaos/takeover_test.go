//go:build chaos

package chaos

import (
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/geospec/geospec/internal/cluster/admission"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	"github.com/geospec/geospec/test/rig"
)

// takeOver returns a step that submits more urgent jobs than the workers have slots. Each
// needs every worker, so the running job has to make way.
func takeOver(urgent *rig.Job) func(*player, step) bool {
	return func(p *player, _ step) bool {
		if p.seen.GetState() != geospecv1.JobState_JOB_STATE_RUNNING || p.seen.GetReason() != "" || p.displaced {
			return p.displaced
		}
		all := uint32(len(p.workers))
		var group errgroup.Group
		for range 2 * admission.SmallSlots {
			group.Go(func() error {
				_, err := p.submitAside(urgent, &geospecv1.Placement{Priority: 1, MinWorkers: all, MaxWorkers: all})
				return err
			})
		}
		must(p.t, group.Wait())
		return true
	}
}

// noticeTakeover counts the mishap once a job says that it has made way.
func (p *player) noticeTakeover() {
	why := p.seen.GetReason()
	if p.mishap == takeover && !p.displaced && p.seen.GetStartTime() != nil && (strings.Contains(why, "make way for") || strings.Contains(why, "busy with")) {
		p.displaced = true
		p.landed(takeover)
	}
}
