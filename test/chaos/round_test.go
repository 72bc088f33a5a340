//go:build chaos

package chaos

import (
	"slices"
	"time"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// player takes one job through its life, and strikes when it sees a fault's moment.
type player struct {
	*run
	round      // with the faults that have not struck
	id         string
	recoveries uint32 // when the last fault struck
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
		p.t.Fatalf("%s, at %s: %v", p.job.Name, now, err)
	}
}

// dropPassed gives up the faults whose moment will not come again.
func (p *player) dropPassed(now moment) {
	for now == download && len(p.faults) > 0 && p.faults[0].when != download {
		p.summary.struck(now, p.faults[0], false)
		p.faults = p.faults[1:]
	}
}

func (p *player) submit(placement *geospecv1.Placement) {
	p.during(upload, func() error { return p.job.Upload(p.ctx, p.api) })
	p.during(submit, func() error {
		created, err := p.api.Submit(p.ctx, p.job.Spec, placement)
		p.id = created.GetId()
		return err
	})
	p.note("%s is job %s", p.job.Name, p.id)
}

func (p *player) finish() {
	var seen *geospecv1.Job
	ended, err := p.api.Wait(p.ctx, p.id, func(j *geospecv1.Job) {
		if momentOf(j) != momentOf(seen) || j.GetReason() != seen.GetReason() {
			p.note("%s is at %s %s", p.job.Name, momentOf(j), j.GetReason())
		}
		if now, before := j.GetProgress(), seen.GetProgress(); momentOf(j) != momentOf(seen) ||
			now.GetFraction() != before.GetFraction() || now.GetIteration() != before.GetIteration() {
			p.still.Reset(stillLimit)
		}
		seen = j
		p.observe(j)
	})
	if err != nil {
		p.t.Fatalf("%s, last seen at %s (%s): %v", p.job.Name, momentOf(seen), seen.GetReason(), err)
	}
	run := ended.GetResult().GetRun()
	p.note("%s took %d round trips, %d checkpoints and %d recoveries", p.job.Name, run.GetRoundTrips(), run.GetCheckpoints(), run.GetRecoveries())
	p.summary.finished(p.job.Name, run)
	p.during(download, func() error { return p.job.Check(p.ctx, p.api, ended) })
}

// observe strikes with the next fault if the job has got as far as its moment.
func (p *player) observe(j *geospecv1.Job) {
	now, progress := momentOf(j), j.GetProgress()
	if len(p.faults) == 0 || now == queued || now == download {
		return
	}
	f := p.faults[0]
	ahead := slices.Index(moments, now) - slices.Index(moments, f.when)
	due := now != recovering && (ahead > 0 || ahead == 0 && (now == write || progress.GetFraction() >= f.reached))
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
