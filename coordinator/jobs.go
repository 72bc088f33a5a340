package coordinator

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/rpc"
	"github.com/geospec/geospec/internal/store"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const (
	defaultPage = 100
	maxPage     = 1000

	// maxFileName keeps a record far below etcd's limit on a request.
	maxFileName = 4096

	// watchEvery is the shortest time between two messages to a watcher.
	watchEvery = 20 * time.Millisecond
)

// CreateJob implements JobService.
func (c *coordinator) CreateJob(ctx context.Context, request *geospecv1.CreateJobRequest) (*geospecv1.CreateJobResponse, error) {
	q, err := c.leader()
	if err != nil {
		return nil, err
	}
	spec, placement := request.GetSpec(), cmp.Or(request.GetPlacement(), &geospecv1.Placement{})
	if err := checkPlacement(placement); err != nil {
		return nil, err
	}
	if len(spec.GetGraph().GetFile()+spec.GetVectors().GetFile()) > maxFileName {
		return nil, fault.Inputf("the file's name is longer than %d bytes", maxFileName)
	}
	for _, id := range job.DatasetIDs(spec) {
		unlock, err := c.datasets.lock(ctx, id)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	plan, err := job.Resolve(ctx, spec, c.store.Dataset)
	if err != nil {
		return nil, err
	}
	if err := c.admit(q, plan, placement); err != nil {
		return nil, err
	}
	created, err := q.add(plan.Spec, placement)
	return &geospecv1.CreateJobResponse{Job: created}, err
}

// GetJob implements JobService.
func (c *coordinator) GetJob(ctx context.Context, request *geospecv1.GetJobRequest) (*geospecv1.GetJobResponse, error) {
	q, err := c.leader()
	if err != nil {
		return nil, err
	}
	found, err := q.get(ctx, request.GetId())
	return &geospecv1.GetJobResponse{Job: found}, err
}

// ListJobs implements JobService.
func (c *coordinator) ListJobs(ctx context.Context, request *geospecv1.ListJobsRequest) (*geospecv1.ListJobsResponse, error) {
	q, err := c.leader()
	if err != nil {
		return nil, err
	}
	if request.GetPageSize() < 0 {
		return nil, fault.Inputf("page_size must not be negative")
	}
	page, more, err := q.table.Page(ctx, request.GetPageToken(), int(min(cmp.Or(request.GetPageSize(), defaultPage), maxPage)))
	if err != nil {
		return nil, err
	}
	response := &geospecv1.ListJobsResponse{}
	for _, record := range page {
		listed := record.GetJob()
		if e := q.find(listed.GetId()); e != nil {
			listed, _ = q.view(e)
		}
		listed.Result = nil
		if response.Jobs = append(response.Jobs, listed); more {
			response.NextPageToken = listed.GetId()
		}
	}
	return response, nil
}

// WatchJob implements JobService.
func (c *coordinator) WatchJob(request *geospecv1.WatchJobRequest, stream geospecv1.JobService_WatchJobServer) error {
	q, err := c.leader()
	if err != nil {
		return err
	}
	e := q.find(request.GetId())
	if e == nil {
		found, err := q.get(stream.Context(), request.GetId())
		if err != nil {
			return err
		}
		return stream.Send(&geospecv1.WatchJobResponse{Job: found})
	}
	for {
		current, changed := q.view(e)
		if err := stream.Send(&geospecv1.WatchJobResponse{Job: current}); err != nil || ended(current) {
			return err
		}
		time.Sleep(watchEvery)
		select {
		case <-changed:
		case <-q.ctx.Done():
			return errStandby
		case <-stream.Context().Done():
			return stream.Context().Err()
		}
	}
}

// CancelJob implements JobService.
func (c *coordinator) CancelJob(ctx context.Context, request *geospecv1.CancelJobRequest) (*geospecv1.CancelJobResponse, error) {
	q, err := c.leader()
	if err != nil {
		return nil, err
	}
	var record *storev1.JobRecord
	if e := q.find(request.GetId()); e != nil {
		record, err = q.update(e, func(record *storev1.JobRecord) { record.Job.State = geospecv1.JobState_JOB_STATE_CANCELLED })
	} else {
		record, err = q.table.Get(ctx, request.GetId())
	}
	return &geospecv1.CancelJobResponse{Job: record.GetJob()}, err
}

// DeleteJob implements JobService.
func (c *coordinator) DeleteJob(ctx context.Context, request *geospecv1.DeleteJobRequest) (*geospecv1.DeleteJobResponse, error) {
	q, err := c.leader()
	if err != nil {
		return nil, err
	}
	found, err := q.get(ctx, request.GetId())
	if err != nil {
		return nil, err
	}
	if !ended(found) {
		return nil, status.Errorf(codes.FailedPrecondition, "job %s has not ended: cancel it first", found.GetId())
	}
	// Once the record has gone nothing else would free the data, so the caller
	// cannot interrupt.
	if err := q.table.Delete(q.ctx, found.GetId()); err != nil {
		return nil, err
	}
	err = c.store.DeleteJob(q.ctx, found.GetId())
	for _, id := range job.DatasetIDs(found.GetSpec()) {
		err = errors.Join(err, c.freeDataset(q.ctx, q, id))
	}
	return &geospecv1.DeleteJobResponse{}, err
}

// DownloadArray implements JobService.
func (c *coordinator) DownloadArray(request *geospecv1.DownloadArrayRequest, stream geospecv1.JobService_DownloadArrayServer) error {
	q, err := c.leader()
	if err != nil {
		return err
	}
	ctx, name := stream.Context(), request.GetName()
	record, err := q.table.Get(ctx, request.GetId())
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(record.GetJob().GetArrays(), func(a *geospecv1.Array) bool { return a.GetName() == name }) {
		return status.Errorf(codes.NotFound, "job %s has no array %q", request.GetId(), name)
	}

	out := rpc.Sender(func(data []byte) error { return stream.Send(&geospecv1.DownloadArrayResponse{Data: data}) })
	relay := func(r io.ReadCloser, err error) error {
		if err != nil {
			return err
		}
		_, err = io.Copy(out, r)
		return errors.Join(err, r.Close())
	}
	if name == job.NamesArray {
		d, err := c.store.Dataset(ctx, job.SourceID(record.GetJob().GetSpec()))
		if err != nil {
			return err
		}
		return relay(d.OpenNames(ctx))
	}
	for _, first := range record.GetParts() {
		part := store.Part{Job: request.GetId(), Epoch: record.GetEpoch(), Array: name, FirstRow: int(first)}
		if err := relay(c.store.OpenPart(ctx, part)); err != nil {
			return err
		}
	}
	return nil
}

// ListWorkers implements ClusterService.
func (c *coordinator) ListWorkers(context.Context, *geospecv1.ListWorkersRequest) (*geospecv1.ListWorkersResponse, error) {
	q, err := c.leader()
	if err != nil {
		return nil, err
	}
	workers, _ := q.liveWorkers()
	return &geospecv1.ListWorkersResponse{Workers: workers}, nil
}
