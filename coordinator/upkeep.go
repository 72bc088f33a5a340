package coordinator

import (
	"errors"
	"sync"
	"time"

	"github.com/geospec/geospec/internal/cluster/records"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

const (
	sweepEvery   = time.Hour
	compactEvery = time.Minute
	expireEvery  = time.Minute // or more often, for a short Config.Retain
)

// startUpkeep starts the chores that keep etcd and the store from growing, until the
// leadership ends.
func (c *coordinator) startUpkeep(group *sync.WaitGroup, q *queue) {
	repeat := func(every time.Duration, what string, chore func() error) {
		group.Go(func() {
			for q.ctx.Err() == nil {
				pause := every
				if err := chore(); errors.Is(err, records.ErrNotLeader) {
					q.resign(err)
				} else if err != nil && q.ctx.Err() == nil {
					c.log.Warn(what, "error", err)
					pause = min(every, time.Minute)
				}
				select {
				case <-time.After(pause):
				case <-q.ctx.Done():
				}
			}
		})
	}
	repeat(c.config.Lease/2, "checking the leadership", func() error { return q.table.Check(q.ctx) })
	repeat(compactEvery, "compacting etcd", c.compactor(q))
	repeat(sweepEvery, "removing deleted data", func() error { return c.sweep(q) })
	repeat(sweepEvery, "tidying ended jobs", c.tidier(q))
	if c.config.Retain > 0 {
		repeat(min(expireEvery, max(c.config.Retain/10, 10*time.Millisecond)), "deleting old jobs", func() error { return c.expire(q) })
	}
}

// compactor returns a chore that discards etcd's history from before its last run.
func (c *coordinator) compactor(q *queue) func() error {
	var revision int64
	warned := false
	return func() (err error) {
		if revision, err = records.Compact(q.ctx, c.etcd, revision); !errors.Is(err, records.ErrShared) {
			return err
		}
		if !warned {
			warned = true
			c.log.Warn("etcd also holds another program's keys, so its history is left alone: give it --auto-compaction-retention")
		}
		return nil
	}
}

// expire deletes the jobs that have been kept for long enough.
func (c *coordinator) expire(q *queue) error {
	for record, err := range q.table.Ended(q.ctx, time.Unix(0, 0), time.Now().Add(-c.config.Retain)) {
		if err == nil {
			err = c.delete(q, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tidier returns a chore that removes all but the results of jobs that have ended.
// That is done as a job ends, but the leader may die first, or a worker that was frozen
// may write afterwards. The first run visits every job, and later ones only the recent.
// It also sees that each result has a copy of its record, and checksums.
func (c *coordinator) tidier(q *queue) func() error {
	from := time.Unix(0, 0)
	return func() error {
		now := time.Now()
		var uncopied error // a full store must still be tidied
		for record, err := range q.table.Ended(q.ctx, from, now) {
			switch j := record.GetJob(); {
			case err != nil:
			case !hasResult(record):
				err = c.store.DeleteJob(q.ctx, j.GetId())
			default:
				err = c.store.TidyJob(q.ctx, j.GetId(), record.GetEpoch())
				if err == nil && uncopied == nil {
					uncopied = c.mend(q, record)
				}
			}
			if err != nil {
				return err
			}
		}
		if uncopied == nil {
			from = now.Add(-sweepEvery)
		}
		return uncopied
	}
}

// mend adds what the store lacks of a finished job. The job may have been deleted since its
// record was read, and then what this wrote goes again. A deletion that is recorded later
// removes it by itself.
func (c *coordinator) mend(q *queue, record *storev1.JobRecord) error {
	unmended := errors.Join(q.mendCopy(record), c.store.AddChecksums(q.ctx, record))
	d, err := q.table.Entry(q.ctx, records.DeletedJobs, record.GetJob().GetId())
	if d == nil || err != nil {
		return errors.Join(unmended, err)
	}
	return c.removeJob(q, d)
}
