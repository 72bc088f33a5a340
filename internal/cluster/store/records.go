package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// recordKey lies beside the arrays of the attempt that finished the job.
func recordKey(job string, epoch uint64) string { return fmt.Sprintf("jobs/%s/%d/record", job, epoch) }

// WriteRecord stores a copy of the record of a job that has a result.
func (s *Store) WriteRecord(ctx context.Context, record *storev1.JobRecord) error {
	job := record.GetJob().GetId()
	if !plainName.MatchString(job) {
		return fmt.Errorf("%q is not a job's id", job)
	}
	encoded, err := proto.Marshal(record)
	if err != nil {
		return err
	}
	return s.putSealed(ctx, recordKey(job, record.GetEpoch()), func(w io.Writer) error {
		_, err := w.Write(encoded)
		return err
	})
}

// Record returns the copy from the last attempt that finished a job, or [ErrMissing].
func (s *Store) Record(ctx context.Context, job string) (*storev1.JobRecord, error) {
	none := fmt.Errorf("the record of job %s %w", job, ErrMissing)
	if !plainName.MatchString(job) {
		return nil, none
	}
	folders, err := s.names(ctx, "jobs/"+job+"/")
	if err != nil {
		return nil, err
	}
	var epochs []uint64
	for _, folder := range folders {
		if epoch, err := strconv.ParseUint(folder, 10, 64); err == nil {
			epochs = append(epochs, epoch)
		}
	}
	slices.Sort(epochs)
	for _, epoch := range slices.Backward(epochs) {
		if record, err := s.readRecord(ctx, recordKey(job, epoch)); !errors.Is(err, ErrMissing) {
			return record, err
		}
	}
	return nil, none
}

func (s *Store) readRecord(ctx context.Context, key string) (*storev1.JobRecord, error) {
	encoded, err := contents(s.openSealed(ctx, key, 0, -1))
	if err != nil {
		return nil, err
	}
	record := &storev1.JobRecord{}
	if err := proto.Unmarshal(encoded, record); err != nil {
		return nil, fmt.Errorf("%s %w: %w", key, ErrDamaged, err)
	}
	return record, nil
}
