package coordinator

import (
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/geospec/geospec/internal/records"
)

const (
	// orphanAge is how long a dataset that no job reads is kept after its upload.
	orphanAge = time.Hour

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
	repeat(compactEvery, "compacting etcd", c.compactor(q))
	repeat(sweepEvery, "removing unused datasets", func() error { return c.sweepDatasets(q) })
	repeat(sweepEvery, "removing deleted jobs' data", func() error { return c.sweepDeleted(q) })
	repeat(sweepEvery, "removing ended jobs' saved work", c.tidier(q))
	if c.config.Retain > 0 {
		repeat(min(expireEvery, max(c.config.Retain/10, 10*time.Millisecond)), "deleting old jobs", func() error { return c.expire(q) })
	}
}

// compactor returns a chore that discards etcd's history from before its last run.
func (c *coordinator) compactor(q *queue) func() error {
	var revision int64
	warned := false
	return func() (err error) {
		if revision, err = q.table.Compact(q.ctx, revision); !errors.Is(err, records.ErrShared) {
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

// sweepDatasets removes uploads that broke, never got a job, or outlived their last.
func (c *coordinator) sweepDatasets(q *queue) error {
	uploaded, err := c.store.Datasets(q.ctx)
	for id, when := range uploaded {
		if err == nil && time.Since(when) > orphanAge {
			err = c.freeDataset(q, id)
		}
	}
	return err
}

// sweepDeleted removes the folders of jobs that have no record. A record is written
// before anything is stored and an id is never used again, so a folder that was listed
// before its record was missed is nobody's, whoever leads.
func (c *coordinator) sweepDeleted(q *queue) error {
	ids, err := c.store.Jobs(q.ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if parsed, err := uuid.Parse(id); err != nil || parsed.Version() != 7 || parsed.String() != id {
			continue // not a folder of geospec's
		}
		if _, err = q.table.Get(q.ctx, id); errors.Is(err, records.ErrNotFound) {
			c.log.Info("removing a deleted job's data", "job", id)
			err = c.store.DeleteJob(q.ctx, id)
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
func (c *coordinator) tidier(q *queue) func() error {
	from := time.Unix(0, 0)
	return func() error {
		now := time.Now()
		for record, err := range q.table.Ended(q.ctx, from, now) {
			switch j := record.GetJob(); {
			case err != nil:
			case j.GetResult() == nil && record.GetResultSha256() == nil:
				err = c.store.DeleteJob(q.ctx, j.GetId())
			default:
				err = c.store.TidyJob(q.ctx, j.GetId(), record.GetEpoch())
			}
			if err != nil {
				return err
			}
		}
		from = now.Add(-sweepEvery)
		return nil
	}
}
