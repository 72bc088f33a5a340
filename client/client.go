// Package client submits jobs to a running geospec cluster and reads their results.
package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/rpc"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// A watch that breaks is tried again for this long, which covers a change of leader.
const (
	watchPatience = 30 * time.Second
	watchPause    = 250 * time.Millisecond
)

// Client is a connection to a coordinator, safe for concurrent use. Its errors
// keep their gRPC status.
type Client struct {
	address string
	conn    *grpc.ClientConn
	jobs    geospecv1.JobServiceClient
}

// New returns a client for HOST:PORT, which connects when it is first used.
func New(address string, options ...grpc.DialOption) (*Client, error) {
	conn, err := rpc.Dial(address, options...)
	if err != nil {
		return nil, fault.Inputf("the server address %q: %w", address, err)
	}
	return &Client{address: address, conn: conn, jobs: geospecv1.NewJobServiceClient(conn)}, nil
}

// Close ends the connection. Jobs go on running.
func (c *Client) Close() error { return c.conn.Close() }

func (c *Client) explain(err error) error {
	if status.Code(err) == codes.Unavailable {
		return fmt.Errorf("the cluster at %s is not available: %w", c.address, rpc.Plain(err))
	}
	return rpc.Plain(err)
}

// Submit queues a job. placement may be nil.
func (c *Client) Submit(ctx context.Context, spec *geospecv1.JobSpec, placement *geospecv1.Placement) (*geospecv1.Job, error) {
	response, err := c.jobs.CreateJob(ctx, &geospecv1.CreateJobRequest{Spec: spec, Placement: placement})
	return response.GetJob(), c.explain(err)
}

// Get returns a job as it is now.
func (c *Client) Get(ctx context.Context, id string) (*geospecv1.Job, error) {
	response, err := c.jobs.GetJob(ctx, &geospecv1.GetJobRequest{Id: id})
	return response.GetJob(), c.explain(err)
}

// List returns every job, oldest first, without results.
func (c *Client) List(ctx context.Context) ([]*geospecv1.Job, error) {
	var jobs []*geospecv1.Job
	for token := ""; ; {
		page, err := c.jobs.ListJobs(ctx, &geospecv1.ListJobsRequest{PageToken: token})
		if err != nil {
			return nil, c.explain(err)
		}
		if jobs, token = append(jobs, page.GetJobs()...), page.GetNextPageToken(); token == "" {
			return jobs, nil
		}
	}
}

// Cancel stops a job that has not ended, and returns the job.
func (c *Client) Cancel(ctx context.Context, id string) (*geospecv1.Job, error) {
	response, err := c.jobs.CancelJob(ctx, &geospecv1.CancelJobRequest{Id: id})
	return response.GetJob(), c.explain(err)
}

// Delete removes a job that has ended, and its data.
func (c *Client) Delete(ctx context.Context, id string) error {
	_, err := c.jobs.DeleteJob(ctx, &geospecv1.DeleteJobRequest{Id: id})
	return c.explain(err)
}

// Workers returns the live workers.
func (c *Client) Workers(ctx context.Context) ([]*geospecv1.Worker, error) {
	response, err := geospecv1.NewClusterServiceClient(c.conn).ListWorkers(ctx, &geospecv1.ListWorkersRequest{})
	return response.GetWorkers(), c.explain(err)
}

// Wait follows a job to its end and returns it, with an error unless it succeeded.
// A job that did not converge comes with both a result and an error. changed, if
// not nil, sees each state on the way.
func (c *Client) Wait(ctx context.Context, id string, changed func(*geospecv1.Job)) (*geospecv1.Job, error) {
	var heard time.Time
	for {
		stream, err := c.jobs.WatchJob(ctx, &geospecv1.WatchJobRequest{Id: id})
		var last *geospecv1.Job
		for err == nil {
			var response *geospecv1.WatchJobResponse
			if response, err = stream.Recv(); err == nil {
				if last = response.GetJob(); changed != nil {
					changed(last)
				}
			}
		}
		if errors.Is(err, io.EOF) {
			return last, Failure(last)
		}
		if last != nil {
			heard = time.Now()
		}
		if status.Code(err) != codes.Unavailable || time.Since(heard) > watchPatience {
			return nil, c.explain(err)
		}
		time.Sleep(watchPause)
	}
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
