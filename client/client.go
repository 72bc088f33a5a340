// Package client submits jobs to a running geospec cluster and reads their results.
package client

import (
	"context"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/fault"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const connectTimeoutVariable = "GEOSPEC_CONNECT_TIMEOUT"

// Client talks to a cluster through any of its coordinators, and is safe for concurrent
// use. Its errors keep their gRPC status.
//
// It repeats any call that finds the cluster busy, or unavailable on each address in turn.
type Client struct {
	// Patience is how long a call is repeated without getting anywhere, by default
	// [DefaultPatience]. Set it, and the other fields, before the first call.
	Patience time.Duration

	// ConnectTimeout takes the place of a longer Patience until a coordinator has answered.
	// With 0, each address gets one try, as it does when TLS or a certificate is at fault.
	// [New] sets it to $GEOSPEC_CONNECT_TIMEOUT, or else to [DefaultConnectTimeout].
	ConnectTimeout time.Duration

	// Retrying, if not nil, is told before each pause why a call fails, and for how long
	// it has. The cause is a [*Setback].
	Retrying func(cause error, lasted time.Duration)

	addresses []string
	options   []grpc.DialOption
	reached   atomic.Bool
	closed    context.Context
	close     context.CancelFunc

	mu      sync.Mutex
	current *link
	next    int // the address to dial after it
}

// New returns a client for HOST:PORT, or several separated by commas. It connects when
// it is first used.
func New(addresses string, options ...grpc.DialOption) (*Client, error) {
	c := &Client{ConnectTimeout: DefaultConnectTimeout, options: options}
	if text := os.Getenv(connectTimeoutVariable); text != "" {
		var err error
		if c.ConnectTimeout, err = time.ParseDuration(text); err != nil || c.ConnectTimeout < 0 {
			return nil, fault.Inputf("%s must be a time such as 30s or 5m, or 0, not %q", connectTimeoutVariable, text)
		}
	}
	for address := range strings.SplitSeq(addresses, ",") {
		if address = strings.TrimSpace(address); address == "" {
			return nil, fault.Inputf("the server addresses %q include an empty one", addresses)
		}
		conn, err := rpc.Dial(address, options...)
		if err != nil {
			return nil, fault.Inputf("the server address %q: %w", address, err)
		}
		_ = conn.Close() // it has only checked the address
		c.addresses = append(c.addresses, address)
	}
	c.closed, c.close = context.WithCancel(context.Background())
	return c, nil
}

// Close ends the connection and the calls under way. Jobs go on running.
func (c *Client) Close() error {
	c.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retire()
	return nil
}

func (c *Client) retrier() *retrier { return &retrier{Client: c} }

// Submit queues a job, once however often the call has to be repeated. placement may be nil.
func (c *Client) Submit(ctx context.Context, spec *geospecv1.JobSpec, placement *geospecv1.Placement) (*geospecv1.Job, error) {
	return c.SubmitOnce(ctx, uuid.NewString(), spec, placement)
}

// SubmitOnce is Submit with the caller's own request id. If that has made a job already,
// even for another process, it returns that job.
func (c *Client) SubmitOnce(ctx context.Context, requestID string, spec *geospecv1.JobSpec, placement *geospecv1.Placement) (*geospecv1.Job, error) {
	if requestID == "" {
		return nil, fault.Inputf("the request id is empty")
	}
	response, err := call(ctx, c.retrier(), geospecv1.JobServiceClient.CreateJob,
		&geospecv1.CreateJobRequest{Spec: spec, Placement: placement, RequestId: requestID})
	return response.GetJob(), err
}

// Get returns a job as it is now.
func (c *Client) Get(ctx context.Context, id string) (*geospecv1.Job, error) {
	response, err := call(ctx, c.retrier(), geospecv1.JobServiceClient.GetJob, &geospecv1.GetJobRequest{Id: id})
	return response.GetJob(), err
}

// List returns every job, oldest first, without results.
func (c *Client) List(ctx context.Context) ([]*geospecv1.Job, error) { return c.Find(ctx, "") }

// Find is List for the jobs that pass a filter, such as "state = RUNNING AND task = embed".
func (c *Client) Find(ctx context.Context, filter string) ([]*geospecv1.Job, error) {
	const pageSize = 1000
	var jobs []*geospecv1.Job
	for token := ""; ; {
		page, err := call(ctx, c.retrier(), geospecv1.JobServiceClient.ListJobs,
			&geospecv1.ListJobsRequest{Filter: filter, PageSize: pageSize, PageToken: token})
		if err != nil {
			return nil, err
		}
		if jobs, token = append(jobs, page.GetJobs()...), page.GetNextPageToken(); token == "" {
			return jobs, nil
		}
	}
}

// Cancel stops a job that has not ended, and returns the job.
func (c *Client) Cancel(ctx context.Context, id string) (*geospecv1.Job, error) {
	response, err := call(ctx, c.retrier(), geospecv1.JobServiceClient.CancelJob, &geospecv1.CancelJobRequest{Id: id})
	return response.GetJob(), err
}

// Delete removes a job that has ended, and its data.
func (c *Client) Delete(ctx context.Context, id string) error {
	r := c.retrier()
	_, err := call(ctx, r, geospecv1.JobServiceClient.DeleteJob, &geospecv1.DeleteJobRequest{Id: id})
	if r.uncertain && status.Code(err) == codes.NotFound {
		return nil // only the answer to an earlier try was lost
	}
	return err
}

// Workers returns the live workers.
func (c *Client) Workers(ctx context.Context) (workers []*geospecv1.Worker, err error) {
	err = c.retrier().run(ctx, func(ctx context.Context, conn *grpc.ClientConn) error {
		response, err := geospecv1.NewClusterServiceClient(conn).ListWorkers(ctx, &geospecv1.ListWorkersRequest{})
		workers = response.GetWorkers()
		return err
	})
	return workers, err
}
