package coordinator

import (
	"errors"
	"time"

	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/fault"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

const (
	// orphanAge is how long a dataset that no job reads is kept after its upload.
	orphanAge = time.Hour

	// lateWrites is how long a job's deletion stays recorded, so that the sweep also
	// removes what a frozen worker writes afterwards.
	lateWrites = time.Hour
)

func age(d *storev1.Deletion) time.Duration { return time.Since(d.GetCreateTime().AsTime()) }

// delete removes a job that has ended. The job is gone once its deletion is recorded,
// and the sweep removes any data that outlives it.
func (c *coordinator) delete(q *queue, record *storev1.JobRecord) error {
	if err := q.wrote(q.table.Delete(q.ctx, record)); err != nil {
		return err
	}
	d := records.DeletionOf(record)
	c.log.Info("job deleted", "job", d.GetId())
	if err := c.removeJob(q, d); err != nil {
		c.log.Warn("leaving a deleted job's data for the sweep", "job", d.GetId(), "error", err)
	}
	return nil
}

func (c *coordinator) removeJob(q *queue, d *storev1.Deletion) error {
	if err := c.store.DeleteJob(q.ctx, d.GetId()); err != nil {
		return err
	}
	for _, id := range d.GetDatasets() {
		if err := c.store.DeleteReader(q.ctx, id, d.GetId()); err != nil {
			return err
		}
		if err := c.unlessBusy(q, id, q.freeDataset); err != nil {
			return err
		}
	}
	return nil
}

// sweep carries out the recorded deletions. A missing record is never a reason to remove
// anything: etcd may have been lost, or restored from a backup.
func (c *coordinator) sweep(q *queue) error {
	// On a volume that is not mounted, a removal would succeed and be forgotten.
	if err := c.store.Confirm(q.ctx, q.cluster); err != nil {
		return err
	}
	each := func(ledger records.Ledger, do func(*storev1.Deletion) error) error {
		for d, err := range q.table.Entries(q.ctx, ledger) {
			if err == nil {
				err = do(d)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return errors.Join(
		each(records.DeletedDatasets, func(d *storev1.Deletion) error { return c.unlessBusy(q, d.GetId(), q.settleDataset) }),
		each(records.Uploads, func(d *storev1.Deletion) error { return c.unlessBusy(q, d.GetId(), q.freeDataset) }),
		each(records.DeletedJobs, func(d *storev1.Deletion) error {
			if err := c.removeJob(q, d); err != nil || age(d) < lateWrites {
				return err
			}
			return q.wrote(q.table.Strike(q.ctx, records.DeletedJobs, d.GetId()))
		}))
}

// unlessBusy works on a dataset under its lock, or else leaves it for the next sweep.
func (c *coordinator) unlessBusy(q *queue, id string, work func(id string) error) error {
	unlock, _ := c.datasets.try(id)
	if unlock == nil {
		return q.ctx.Err()
	}
	defer unlock()
	return work(id)
}

// The methods below need the dataset's lock.

// expectJob prepares for an upload: it records that the dataset goes if no job comes.
func (q *queue) expectJob(id string) error {
	if err := q.store.Confirm(q.ctx, q.cluster); err != nil {
		return err
	}
	if err := q.settleDataset(id); err != nil {
		return err
	}
	return q.wrote(q.table.Enter(q.ctx, records.Uploads, &storev1.Deletion{Id: id}))
}

// freeDataset deletes a dataset unless a job reads it or is about to.
func (q *queue) freeDataset(id string) error {
	upload, err := q.table.Entry(q.ctx, records.Uploads, id)
	if err != nil || upload != nil && age(upload) < orphanAge {
		return err
	}
	if err := q.deleteUnread(id); err != nil || upload == nil {
		return err
	}
	return q.wrote(q.table.Strike(q.ctx, records.Uploads, id))
}

// endUpload passes on an upload's error, or else starts the wait for its job afresh. A wrong
// upload, or one that filled the store, is removed. One that was merely cut off stays for
// the sweep, since its client may repeat it.
func (q *queue) endUpload(id string, err error) error {
	if err == nil {
		return q.expectJob(id)
	}
	if fault.IsInput(err) || errors.Is(err, store.ErrFull) {
		if _, unseen := q.store.Dataset(q.ctx, id); errors.Is(unseen, store.ErrNoDataset) {
			_ = q.deleteUnread(id) // or else the sweep does
		}
	}
	return err
}

// deleteUnread asks the store for readers too, since etcd may have forgotten some.
func (q *queue) deleteUnread(id string) error {
	if read, err := q.table.Reads(q.ctx, id); err != nil || read {
		return err
	}
	if err := q.settleDataset(id); err != nil {
		return err
	}
	if err := q.store.Confirm(q.ctx, q.cluster); err != nil { // an empty volume shows no readers
		return err
	}
	g, err := q.store.Generation(q.ctx, id)
	if err != nil {
		return err
	}
	if read, err := q.store.HasReaders(q.ctx, g); err != nil || read {
		return err
	}
	if err := q.wrote(q.table.Enter(q.ctx, records.DeletedDatasets, &storev1.Deletion{Id: id, Generation: g.Number})); err != nil {
		return err
	}
	if err := q.store.DeleteDataset(q.ctx, g); err != nil {
		return err
	}
	return q.wrote(q.table.Strike(q.ctx, records.DeletedDatasets, id))
}

// settleDataset finishes a deletion that was left unfinished, and must precede any new
// use of the dataset. Whoever began the deletion may be frozen, and carry on at any later
// time, so the generation that it names is retired.
func (q *queue) settleDataset(id string) error {
	d, err := q.table.Entry(q.ctx, records.DeletedDatasets, id)
	if err != nil || d == nil {
		return err
	}
	g := store.Generation{Dataset: id, Number: d.GetGeneration()}
	// With readers, the deletion comes from a backup of etcd, and was finished long ago.
	read, err := q.store.HasReaders(q.ctx, g)
	if err == nil && !read {
		if err = q.store.DeleteDataset(q.ctx, g); err == nil { // first, in case the store is full
			err = q.store.Retire(q.ctx, g)
		}
	}
	if err == nil {
		err = q.store.Confirm(q.ctx, q.cluster)
	}
	if err != nil {
		return err
	}
	return q.wrote(q.table.Strike(q.ctx, records.DeletedDatasets, id))
}
