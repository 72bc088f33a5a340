package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/fault"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// lastPoll is the longest pause between two looks at a job that cannot be watched.
const lastPoll = time.Second

// Wait follows a job to its end and returns it, with an error unless it succeeded.
// A job that did not converge comes with both a result and an error. changed, if
// not nil, sees each state on the way. While the cluster has no room for another
// watch, Wait polls.
func (c *Client) Wait(ctx context.Context, id string, changed func(*geospecv1.Job)) (*geospecv1.Job, error) {
	var last *geospecv1.Job
	r := c.retrier()
	saw := func(job *geospecv1.Job) {
		r.advanced()
		if changed != nil && !proto.Equal(job, last) {
			changed(job)
		}
		last = job
	}
	err := r.run(ctx, func(ctx context.Context, conn *grpc.ClientConn) error {
		jobs := geospecv1.NewJobServiceClient(conn)
		for polls := 0; ; polls++ {
			if err := watch(ctx, jobs, id, saw); !busy(err) {
				return err
			}
			response, err := jobs.GetJob(ctx, &geospecv1.GetJobRequest{Id: id})
			if err != nil {
				return err
			}
			if saw(response.GetJob()); ended(last) {
				return nil
			}
			if !sleep(ctx, backoff(polls, lastPoll)) {
				return status.FromContextError(ctx.Err()).Err()
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return last, Failure(last)
}

// watch returns nil once the job has ended.
func watch(ctx context.Context, jobs geospecv1.JobServiceClient, id string, saw func(*geospecv1.Job)) error {
	stream, err := jobs.WatchJob(ctx, &geospecv1.WatchJobRequest{Id: id})
	for err == nil {
		var response *geospecv1.WatchJobResponse
		if response, err = stream.Recv(); err == nil {
			saw(response.GetJob())
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func ended(job *geospecv1.Job) bool {
	return job.GetState() != geospecv1.JobState_JOB_STATE_QUEUED && job.GetState() != geospecv1.JobState_JOB_STATE_RUNNING
}

// Failure says why a job has not succeeded, or returns nil if it has.
func Failure(job *geospecv1.Job) error {
	switch job.GetState() {
	case geospecv1.JobState_JOB_STATE_SUCCEEDED:
		return nil
	case geospecv1.JobState_JOB_STATE_CANCELLED:
		return fmt.Errorf("job %s was cancelled", job.GetId())
	case geospecv1.JobState_JOB_STATE_FAILED:
		if job.GetBadInput() {
			return fault.Input(errors.New(job.GetReason()))
		}
		return errors.New(job.GetReason())
	default:
		return fmt.Errorf("job %s has not ended", job.GetId())
	}
}
