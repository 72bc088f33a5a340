//go:build chaos

package chaos

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	"github.com/geospec/geospec/test/rig"
)

// receipt is what the cluster has told a client of one job, and so must keep to.
type receipt struct {
	id   string
	work *rig.Job
	fate fate

	inSnapshot bool // it was acknowledged before the snapshot of etcd
}

type fate int

const (
	unfinished fate = iota
	finished
	failed
	forgotten // with etcd
	deleted
)

func (r *run) acknowledge(work *rig.Job, id string) *receipt {
	r.note("%s is job %s", work.Name, id)
	given := &receipt{id: id, work: work}
	r.acknowledging.Lock()
	defer r.acknowledging.Unlock()
	r.receipts = append(r.receipts, given)
	return given
}

// audit compares the cluster and its store with all the receipts.
func (r *run) audit() {
	slices.SortFunc(r.receipts, func(a, b *receipt) int { return strings.Compare(a.id, b.id) })
	for _, c := range r.receipts {
		if c.fate == unfinished { // which no player has followed
			r.await(c)
		}
	}
	listed, err := r.api.List(r.ctx)
	must(r.t, err)
	kept := slices.DeleteFunc(slices.Clone(r.receipts), func(c *receipt) bool { return c.fate == forgotten || c.fate == deleted })
	if !slices.EqualFunc(listed, kept, func(j *geospecv1.Job, c *receipt) bool {
		return j.GetId() == c.id && (j.GetState() == geospecv1.JobState_JOB_STATE_FAILED) == (c.fate == failed)
	}) {
		r.t.Errorf("the jobs %v were acknowledged, and the cluster lists %v", kept, listed)
	}
	for _, c := range kept {
		if c.fate == finished {
			must(r.t, r.check(c))
		}
	}
	for _, folder := range r.verify(true).NoRecord {
		if !slices.ContainsFunc(r.receipts, func(c *receipt) bool { return r.mayLinger(c) && folder == "jobs/"+c.id+"/" }) {
			r.t.Errorf("no record names %s", folder)
		}
	}
	r.auditSavedWork()
	r.auditEmptyFolder()
}

// mayLinger reports whether a job's folder may be left without a record. One that could not
// be removed from an unmounted store waits for the hourly sweep.
func (r *run) mayLinger(c *receipt) bool {
	return c.fate == forgotten || c.fate == deleted && r.mishap == unmountedStore
}

// submitAside submits a job that no player follows.
func (r *run) submitAside(work *rig.Job, placement *geospecv1.Placement) (*receipt, error) {
	created, err := r.api.Submit(r.ctx, work.Spec, placement)
	if err != nil {
		return nil, err
	}
	return r.acknowledge(work, created.GetId()), nil
}

func (r *run) await(c *receipt) {
	_, err := r.api.Wait(r.ctx, c.id, nil)
	must(r.t, err)
	c.fate = finished
}

func (c *receipt) String() string { return fmt.Sprintf("%s (%s, fate %d)", c.id, c.work.Name, c.fate) }

// check looks a finished job up, and compares its bits.
func (r *run) check(c *receipt) error {
	ended, err := r.api.Get(r.ctx, c.id)
	if err != nil {
		return err
	}
	return c.work.Check(r.ctx, r.api, ended)
}

// runBrief returns a step that runs the job which is to be deleted.
func runBrief(work *rig.Job) func(*player, step) bool {
	return func(p *player, _ step) bool {
		var err error
		p.extra, err = p.submitAside(work, nil)
		must(p.t, err)
		p.await(p.extra)
		return true
	}
}

// deleteBrief deletes that job amid the faults. The audit shows whether its dataset has
// stayed for the other job.
func deleteBrief(p *player, _ step) bool {
	p.noteDeletion()
	p.ongoing.Go(func() {
		if err := p.delete(p.extra); err != nil {
			p.t.Error(err)
		}
	})
	return true
}

func (r *run) noteDeletion() {
	r.extra.fate = deleted
	if r.landed(deletion); r.extra.work.Data != nil {
		r.landed(sharerDeleted)
	}
}

// delete returns once a job's folder has gone.
func (r *run) delete(c *receipt) error {
	if err := r.api.Delete(r.ctx, c.id); err != nil {
		return fmt.Errorf("deleting %v: %w", c, err)
	}
	return rig.Await(r.ctx, func() error {
		if _, err := os.Stat(r.inStore("jobs", c.id)); !errors.Is(err, fs.ErrNotExist) && !r.mayLinger(c) {
			return fmt.Errorf("the folder of the deleted job %v is still there", c)
		}
		return nil
	})
}

// isError reports whether an error has a code, and each of some texts.
func isError(err error, code codes.Code, texts ...string) bool {
	return status.Code(err) == code && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(err.Error(), text) })
}

// jobFailure is the code of a job's own failure, which is no call's.
const jobFailure = codes.Unknown
