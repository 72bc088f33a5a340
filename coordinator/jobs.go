package coordinator

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// watchEvery is the shortest time between two messages to a watcher.
const watchEvery = 20 * time.Millisecond

var requestID = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

// CreateJob implements JobService.
func (c *coordinator) CreateJob(ctx context.Context, request *geospecv1.CreateJobRequest) (*geospecv1.CreateJobResponse, error) {
	q, record := queueOf(ctx), &storev1.JobRecord{RequestId: request.GetRequestId()}
	if id := record.GetRequestId(); id != "" {
		if !requestID.MatchString(id) {
			return nil, fault.Fieldf("request_id", "a request id has at most 64 letters, digits, dots, hyphens and underscores")
		}
		encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(request)
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(encoded)
		record.RequestSha256 = sum[:]

		unlock, err := c.requests.lock(ctx, id)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if earlier, err := q.repeated(ctx, record); !errors.Is(err, records.ErrNotFound) {
			return &geospecv1.CreateJobResponse{Job: earlier}, err
		}
	}
	created, err := c.create(ctx, q, request, record)
	return &geospecv1.CreateJobResponse{Job: created}, err
}

// repeated returns the job that an earlier copy of a record's request made.
func (q *queue) repeated(ctx context.Context, record *storev1.JobRecord) (*geospecv1.Job, error) {
	earlier, err := q.table.Requested(ctx, record.GetRequestId())
	if err != nil {
		return nil, err
	}
	id := earlier.GetJob().GetId()
	if !bytes.Equal(earlier.GetRequestSha256(), record.GetRequestSha256()) {
		return nil, rpc.Refuse(codes.AlreadyExists, "request_id", fmt.Errorf("a different request with this id made job %s", id))
	}
	return q.get(ctx, id)
}

// create checks a request, and completes and adds its record.
func (c *coordinator) create(ctx context.Context, q *queue, request *geospecv1.CreateJobRequest, record *storev1.JobRecord) (*geospecv1.Job, error) {
	placement, datasets := cmp.Or(request.GetPlacement(), &geospecv1.Placement{}), job.DatasetIDs(request.GetSpec())
	if err := cmp.Or(refuseUnknown(request.ProtoReflect()), checkPlacement(placement)); err != nil {
		return nil, err
	}
	if err := c.checkRoom(ctx, q); err != nil {
		return nil, err
	}
	for _, id := range datasets {
		unlock, err := c.datasets.lock(ctx, id)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if err := q.settleDataset(id); err != nil {
			return nil, err
		}
	}
	plan, err := c.resolve(ctx, request.GetSpec())
	if err == nil {
		err = c.admit(q, plan, placement)
	}
	if err != nil {
		return nil, fault.InField("spec", err)
	}
	record.Job = &geospecv1.Job{Spec: plan.Spec, Placement: placement}
	created, err := q.add(record)
	if err != nil {
		return nil, err
	}
	c.log.Info("job created", "job", created.GetId(), "task", job.TaskName(plan.Spec))
	return created, nil
}

func (c *coordinator) resolve(ctx context.Context, spec *geospecv1.JobSpec) (*job.Plan, error) {
	if spec.GetVectors() != nil {
		select {
		case c.sampling <- struct{}{}:
			defer func() { <-c.sampling }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return job.Resolve(ctx, spec, c.store.Dataset)
}

// GetJob implements JobService.
func (c *coordinator) GetJob(ctx context.Context, request *geospecv1.GetJobRequest) (*geospecv1.GetJobResponse, error) {
	found, err := queueOf(ctx).get(ctx, request.GetId())
	return &geospecv1.GetJobResponse{Job: found}, err
}

// WatchJob implements JobService. It holds no lock while it sends, and nothing queues
// up for it, so a slow watcher delays only itself.
func (c *coordinator) WatchJob(request *geospecv1.WatchJobRequest, stream geospecv1.JobService_WatchJobServer) error {
	ctx := stream.Context()
	q := queueOf(ctx)
	e := q.find(request.GetId())
	if e == nil {
		found, err := q.get(ctx, request.GetId())
		if err != nil {
			return err
		}
		if !ended(found) && q.caretaker == nil {
			return errNoLeader // it is another leader's job
		}
		if err := stream.Send(&geospecv1.WatchJobResponse{Job: found}); err != nil || ended(found) {
			return err
		}
		<-ctx.Done() // when etcd has room again
		return ctx.Err()
	}
	for sent := (*geospecv1.Job)(nil); ; {
		current, changed := q.view(e)
		if !proto.Equal(current, sent) {
			if err := stream.Send(&geospecv1.WatchJobResponse{Job: current}); err != nil || ended(current) {
				return err
			}
			sent = current
		}
		time.Sleep(watchEvery)
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// CancelJob implements JobService.
func (c *coordinator) CancelJob(ctx context.Context, request *geospecv1.CancelJobRequest) (*geospecv1.CancelJobResponse, error) {
	q := queueOf(ctx)
	e := q.find(request.GetId())
	if e == nil {
		found, err := q.get(ctx, request.GetId())
		if err == nil && !ended(found) {
			if err = errEtcdFull; q.caretaker == nil {
				err = errNoLeader // it is another leader's job
			}
		}
		return &geospecv1.CancelJobResponse{Job: found}, err
	}
	record, err := q.update(e, func(record *storev1.JobRecord) { record.Job.State = geospecv1.JobState_JOB_STATE_CANCELLED })
	if record.GetJob().GetState() == geospecv1.JobState_JOB_STATE_CANCELLED {
		c.log.Info("job cancelled", "job", e.id)
	}
	return &geospecv1.CancelJobResponse{Job: record.GetJob()}, err
}

// DeleteJob implements JobService.
func (c *coordinator) DeleteJob(ctx context.Context, request *geospecv1.DeleteJobRequest) (*geospecv1.DeleteJobResponse, error) {
	q := queueOf(ctx)
	record, err := q.table.Get(ctx, request.GetId())
	if err != nil {
		return nil, err
	}
	if !ended(record.GetJob()) {
		return nil, rpc.Refuse(codes.FailedPrecondition, "id", fmt.Errorf("job %s has not ended: cancel it first", request.GetId()))
	}
	if q.caretaker != nil {
		return &geospecv1.DeleteJobResponse{}, q.caretaker.delete(q.ctx, record)
	}
	return &geospecv1.DeleteJobResponse{}, c.delete(q, record)
}
