package coordinator

import (
	"errors"

	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/job"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func hasResult(record *storev1.JobRecord) bool {
	return record.GetJob().GetResult() != nil || record.GetResultSha256() != nil
}

// secure returns what etcd should hold of a record, once the store has a copy of one with
// a result. If it cannot, the record itself becomes that of a failed job.
func (q *queue) secure(record *storev1.JobRecord) *storev1.JobRecord {
	light := q.lighten(record)
	if !hasResult(light) {
		return light
	}
	if err := q.copyRecord(light); err != nil {
		failToStore(record, err)
		return q.lighten(record)
	}
	return light
}

func failToStore(record *storev1.JobRecord, err error) {
	j := record.GetJob()
	j.State, j.Reason = geospecv1.JobState_JOB_STATE_FAILED, dataset.Printable("storing the result: "+err.Error())
	j.Result, j.Arrays, record.Parts = nil, nil, nil
}

// copyRecord puts a finished job's record in the store, which can then do without etcd.
// It waits out a store that is unavailable.
func (q *queue) copyRecord(record *storev1.JobRecord) error {
	for {
		if err := q.writeCopy(record); !errors.Is(err, store.ErrUnavailable) || !membership.Pause(q.ctx) {
			return err
		}
	}
}

func (q *queue) writeCopy(record *storev1.JobRecord) error {
	if err := q.store.Confirm(q.ctx, q.cluster); err != nil {
		return err
	}
	for _, id := range job.DatasetIDs(record.GetJob().GetSpec()) {
		if err := q.store.AddReader(q.ctx, id, record.GetJob().GetId()); err != nil {
			return err
		}
	}
	if err := q.store.WriteRecord(q.ctx, record); err != nil {
		return err
	}
	return q.store.Confirm(q.ctx, q.cluster)
}

// mendCopy copies a finished job's record if the store has no sound copy, as for a job
// from before there were copies.
func (q *queue) mendCopy(record *storev1.JobRecord) error {
	if _, err := q.store.Record(q.ctx, record.GetJob().GetId()); !store.Lost(err) {
		return err
	}
	return q.writeCopy(record)
}

// concludeFromCopy ends a job that etcd has as unfinished if the store has its result, and
// reports whether it did. The last leader died between the two writes, or etcd is from a
// backup.
func (q *queue) concludeFromCopy(id string) (bool, error) {
	finished, err := q.store.Record(q.ctx, id)
	if store.Lost(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := records.Readable(finished); err != nil {
		return false, err
	}
	return true, q.table.Put(q.ctx, finished)
}
