package store

import (
	"context"
	"fmt"
	"strconv"
)

// Jobs lists the jobs that have anything in the store.
func (s *Store) Jobs(ctx context.Context) ([]string, error) { return s.names(ctx, "jobs/") }

// DeleteJob removes all that a job has stored.
func (s *Store) DeleteJob(ctx context.Context, job string) error {
	if !plainName.MatchString(job) {
		return fmt.Errorf("%q is not a job's id", job)
	}
	return s.deleteFolder(ctx, "jobs/"+job+"/")
}

// TidyJob removes all that a job has stored but the arrays of one epoch.
func (s *Store) TidyJob(ctx context.Context, job string, epoch uint64) error {
	if !plainName.MatchString(job) {
		return fmt.Errorf("%q is not a job's id", job)
	}
	folders, err := s.names(ctx, "jobs/"+job+"/")
	for _, folder := range folders {
		if err == nil && folder != strconv.FormatUint(epoch, 10) {
			err = s.deleteFolder(ctx, "jobs/"+job+"/"+folder+"/")
		}
	}
	return err
}
