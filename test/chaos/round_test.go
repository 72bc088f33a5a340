//go:build chaos

package chaos

import (
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// player takes one job through its life, and strikes when it sees a fault's moment.
type player struct {
	*run
	round                     // with the faults and steps that have not struck
	*receipt                  // of the latest submission
	seen       *geospecv1.Job // last
	placement  *geospecv1.Placement
	recoveries uint32 // when the last fault struck

	// explains, if not nil, recognizes the one error that a mishap may cause this job.
	explains func(error) bool
}

// forgive ends the schedule unless a mishap explains an error. Then it applies the
// remedy, after which no further error is forgiven.
func (p *player) forgive(now moment, err error) {
	p.t.Helper()
	if p.explains == nil || !p.explains(err) {
		p.t.Fatalf("%s, at %s: %v", p.job.Name, now, err)
	}
	p.note("%s, at %s, as is expected: %v", p.job.Name, now, err)
	p.explains = nil
	p.summary.explained(p.mishap)
	p.mend()
}

// takeSteps takes the steps that are due. One that finds nothing to harm is tried again
// until the job has ended.
func (p *player) takeSteps(now moment, fraction float64) {
	for len(p.steps) > 0 && now.hasReached(p.steps[0].when, fraction >= p.steps[0].reached) {
		if s := p.steps[0]; !s.take(p, s) && now != download {
			return
		}
		p.steps = p.steps[1:]
	}
}

func (p *player) strikeNext(now moment) {
	f := p.faults[0]
	p.faults = p.faults[1:]
	p.note("%s, at %s: %v", p.job.Name, now, f)
	p.summary.struck(now, f, p.strike(f))
}

// during makes one of the client's calls while the faults for it strike, a few
// milliseconds in.
func (p *player) during(now moment, call func() error) {
	p.t.Helper()
	done := make(chan error, 1)
	go func() { done <- call() }()
	for p.dropPassed(now); len(p.faults) > 0 && p.faults[0].when == now; {
		time.Sleep(time.Duration(p.faults[0].reached * float64(5*time.Millisecond)))
		if len(done) > 0 {
			break
		}
		p.strikeNext(now)
	}
	if err := <-done; err != nil {
		p.forgive(now, err)
		p.during(now, call)
	}
}

// dropPassed gives up the faults whose moment will not come again.
func (p *player) dropPassed(now moment) {
	for now == download && len(p.faults) > 0 && p.faults[0].when != download {
		p.summary.struck(now, p.faults[0], false)
		p.faults = p.faults[1:]
	}
}

func (p *player) submit() {
	p.takeSteps(upload, 1)
	p.during(upload, func() error { return p.job.Upload(p.ctx, p.api) })
	var id string
	p.during(submit, func() (err error) {
		if p.byCommand && p.receipt == nil {
			id, err = p.startCommand()
			return err
		}
		created, err := p.api.Submit(p.ctx, p.job.Spec, p.placement)
		id = created.GetId()
		return err
	})
	p.receipt = p.acknowledge(p.job, id)
}

// submitAgain replaces a job that a mishap has ended, or has made etcd forget.
func (p *player) submitAgain(now moment, err error) {
	p.t.Helper()
	p.forgive(now, err)
	if p.fate = failed; status.Code(err) == codes.NotFound {
		p.fate = forgotten
	}
	p.recoveries = 0
	p.submit()
}

// checkQueued checks on the job that lacks a worker.
func (p *player) checkQueued() {
	waiting, err := p.api.Get(p.ctx, p.id)
	if err != nil {
		p.submitAgain(queued, err)
	} else if waiting.GetState() != geospecv1.JobState_JOB_STATE_QUEUED {
		p.t.Errorf("the job that lacks a worker is %v", waiting)
	}
}

func (p *player) finish() {
	ended, err := p.watch()
	for ; err != nil; ended, err = p.watch() {
		p.submitAgain(momentOf(p.seen), err)
	}
	p.fate = finished
	run := ended.GetResult().GetRun()
	p.note("%s took %d round trips, %d checkpoints and %d recoveries", p.job.Name, run.GetRoundTrips(), run.GetCheckpoints(), run.GetRecoveries())
	p.summary.finished(p.job.Name, run)
	p.takeSteps(download, 1)
	p.during(download, func() error { return p.job.Check(p.ctx, p.api, ended) })
}

// watch follows the job to its end.
func (p *player) watch() (*geospecv1.Job, error) {
	p.seen = nil
	return p.api.Wait(p.ctx, p.id, func(j *geospecv1.Job) {
		seen := p.seen
		if momentOf(j) != momentOf(seen) || j.GetReason() != seen.GetReason() {
			p.note("%s is at %s %s", p.job.Name, momentOf(j), j.GetReason())
		}
		if now, before := j.GetProgress(), seen.GetProgress(); momentOf(j) != momentOf(seen) ||
			now.GetFraction() != before.GetFraction() || now.GetIteration() != before.GetIteration() {
			p.still.Reset(stillLimit)
		}
		p.seen = j
		p.noticeTakeover()
		p.observe(j)
	})
}

// observe strikes with the next fault if the job has got as far as its moment.
func (p *player) observe(j *geospecv1.Job) {
	now, progress := momentOf(j), j.GetProgress()
	if now != download {
		p.takeSteps(now, progress.GetFraction())
	}
	if len(p.faults) == 0 || now == queued || now == download {
		return
	}
	f := p.faults[0]
	due := now.hasReached(f.when, progress.GetFraction() >= f.reached)
	if f.when == recovering {
		due = progress.GetRecoveries() > p.recoveries || now == recovering
		if due {
			now = recovering
		} else if now == write { // the last fault cost the job nothing
			due = true
		}
	}
	if due {
		p.recoveries = progress.GetRecoveries()
		p.strikeNext(now)
	}
}

// hasReached reports whether a job is past a moment, or at it and far enough in.
func (now moment) hasReached(when moment, farEnough bool) bool {
	ahead := slices.Index(moments, now) - slices.Index(moments, when)
	return now != recovering && (ahead > 0 || ahead == 0 && (now == write || farEnough))
}

func momentOf(j *geospecv1.Job) moment {
	phase := moment(j.GetProgress().GetPhase())
	switch {
	case j.GetEndTime() != nil:
		return download
	case phase == "":
		return queued
	case phase == solve && j.GetProgress().GetCheckpoints() > 0:
		return checkpointed
	default:
		return phase
	}
}
