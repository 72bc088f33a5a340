package store

import (
	"context"
	"fmt"
	"strconv"
)

// Jobs lists the jobs that have anything in the store.
func (s *Store) Jobs(ctx context.Context) ([]string, error) { return s.folders(ctx, "jobs/") }

// DeleteJob removes all that a job has stored.
func (s *Store) DeleteJob(_ context.Context, job string) error {
	if !plainName.MatchString(job) {
		return fmt.Errorf("%q is not a job's id", job)
	}
	return s.deleteFolder("jobs/" + job + "/")
}

// TidyJob removes all that a job has stored but the arrays of one epoch.
func (s *Store) TidyJob(ctx context.Context, job string, epoch uint64) error {
	if !plainName.MatchString(job) {
		return fmt.Errorf("%q is not a job's id", job)
	}
	folders, err := s.folders(ctx, "jobs/"+job+"/")
	for _, folder := range folders {
		if err == nil && folder != strconv.FormatUint(epoch, 10) {
			err = s.deleteFolder("jobs/" + job + "/" + folder + "/")
		}
	}
	return err
}
